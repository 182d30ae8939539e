package main

import (
	"bytes"
	"context"
	"io"
	"os/exec"
	"strings"
	"testing"
)

func requireShell(t *testing.T) {
	t.Helper()
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("there is no sh")
	}
}

func TestCommandGetsOnlyTheSandbox(t *testing.T) {
	requireShell(t)
	t.Setenv("AWS_PROFILE", "production")
	t.Setenv("AWS_ENDPOINT_URL_PCS", "production")
	t.Setenv("AZURE_CLIENT_SECRET", "production")
	var stdout, stderr bytes.Buffer
	if status := run(t.Context(), []string{"--", "sh", "-c", "env | grep -E '^(AWS|AZURE)_'; exit 7"}, &stdout, &stderr); status != 7 {
		t.Errorf("exit status %d, want the command's 7: %s", status, &stderr)
	}
	if env := stdout.String(); strings.Contains(env, "production") || !strings.Contains(env, "AWS_ENDPOINT_URL=http://127.0.0.1:") {
		t.Errorf("the command saw:\n%s", env)
	}
}

// onWrite is an output that only calls a function.
type onWrite func()

func (w onWrite) Write(p []byte) (int, error) {
	w()
	return len(p), nil
}

func TestStatusIsTheCommandsAfterAnInterrupt(t *testing.T) {
	requireShell(t)
	for script, want := range map[string]int{"exit 0": 0, "exit 7": 7} {
		ctx, interrupt := context.WithCancel(t.Context())
		if status := run(ctx, []string{"--", "sh", "-c", "echo started; sleep 0.2; " + script}, onWrite(interrupt), io.Discard); status != want {
			t.Errorf("%s: exit status %d", script, status)
		}
		interrupt()
	}
}

func TestShellCommands(t *testing.T) {
	requireShell(t)
	t.Setenv("AWS_PROFILE", "production")
	script := shellCommands(map[string]string{"AWS_REGION": `it's $HOME`}) + `printf %s "$AWS_PROFILE/$AWS_REGION"`
	output, err := exec.CommandContext(t.Context(), "sh", "-c", script).Output()
	if err != nil || string(output) != `/it's $HOME` {
		t.Errorf("got %q, %v", output, err)
	}
}

func TestBadOptions(t *testing.T) {
	for args, want := range map[string]string{
		"-listen localhost":    "loopback IP address",
		"-preset some":         `unknown preset "some"`,
		"-behaviour none":      `unknown behaviour "none"`,
		"-behaviour a=perhaps": "true or false",
		"-now tomorrow":        "-now",
		"-- no-such-program":   "no-such-program",
	} {
		var stdout, stderr bytes.Buffer
		if status := run(t.Context(), strings.Fields(args), &stdout, &stderr); status == 0 || !strings.Contains(stderr.String(), want) {
			t.Errorf("%s: exit status %d: %s", args, status, &stderr)
		}
	}
}
