package sim

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
	"time"
)

// AnyPort asks Listen for a free loopback port.
const AnyPort = "127.0.0.1:0"

// Listen serves on a loopback address until Close, and returns the base URL.
// With a TLS configuration it serves HTTPS.
func (c *Core) Listen(ctx context.Context, address string, secure *tls.Config) (string, error) {
	if err := requireLoopback(address); err != nil {
		return "", err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return "", fmt.Errorf("starting the sandbox: %w", err)
	}
	scheme := "http://"
	if secure != nil {
		scheme, listener = "https://", tls.NewListener(listener, secure)
	}

	server := &http.Server{Handler: c, ReadHeaderTimeout: time.Minute}
	if secure != nil {
		server.ErrorLog = log.New(io.Discard, "", 0) // clients that distrust the certificate are expected
	}
	c.mu.Lock()
	c.servers = append(c.servers, server)
	c.mu.Unlock()
	go func() { _ = server.Serve(listener) }() // ends with Close
	return scheme + listener.Addr().String(), nil
}

// requireLoopback keeps the sandbox private: it checks no signature and has an open control API.
func requireLoopback(address string) error {
	if parsed, err := netip.ParseAddrPort(address); err != nil || !parsed.Addr().IsLoopback() {
		return fmt.Errorf("cannot listen on %q: give a loopback IP address and a port, such as 127.0.0.1:4599", address)
	}
	return nil
}

// Close stops every listener and drops calls that hang.
func (c *Core) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	select {
	case <-c.stopping:
	default:
		close(c.stopping)
	}
	var err error
	for _, server := range c.servers {
		err = errors.Join(err, server.Close())
	}
	c.servers = nil
	return err
}
