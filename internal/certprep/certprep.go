// Package certprep shortens each start of the provider. Import it for that effect.
//
// The CLI starts the provider three times in a plan, and waits each time while
// go-plugin makes a P-521 certificate. Most of that wait is Go building the
// curve's table on first use. This package starts the build on another core
// while the other packages initialise. It must import next to nothing, so that
// its own turn comes early.
package certprep

import "crypto/ecdh"

func init() {
	go func() {
		// Any multiplication builds the table. The scalar is 1, and the result is not used.
		scalar := [66]byte{65: 1}
		_, _ = ecdh.P521().NewPrivateKey(scalar[:])
	}()
}
