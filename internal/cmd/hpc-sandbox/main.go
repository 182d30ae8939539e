// Command hpc-sandbox runs a simulated cloud on loopback, for trying the
// provider and for testing modules without an account.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/hpc-tf/terraform-provider-hpc/internal/sandbox"
	"github.com/hpc-tf/terraform-provider-hpc/internal/sandbox/sim"
)

const usage = `Usage:
  hpc-sandbox [options]                 serve until Ctrl-C, and print the shell commands that point clients at it
  hpc-sandbox [options] -- COMMAND...   run COMMAND against a fresh sandbox, with no real cloud settings, then stop

Options:
`

const (
	exitFailure = 1
	exitUsage   = 2
)

type options struct {
	sandbox    sandbox.Options
	preset     sim.Preset
	behaviours map[sim.Behaviour]bool
	verbose    bool
	command    []string
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	status := run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	os.Exit(status)
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	opts, err := parseOptions(args, stderr)
	if errors.Is(err, flag.ErrHelp) {
		return 0
	}
	if err != nil {
		return exitUsage // the flag package has said why
	}

	err = serve(ctx, opts, stdout, stderr)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return max(exit.ExitCode(), exitFailure) // -1 after a signal
	}
	if err != nil {
		fmt.Fprintln(stderr, "hpc-sandbox:", err)
		return exitFailure
	}
	return 0
}

func parseOptions(args []string, stderr io.Writer) (options, error) {
	opts := options{behaviours: map[sim.Behaviour]bool{}}
	flags := flag.NewFlagSet("hpc-sandbox", flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.Usage = func() {
		fmt.Fprint(stderr, usage)
		flags.PrintDefaults()
	}
	flags.StringVar(&opts.sandbox.Address, "listen", sim.AnyPort, "loopback `address`; port 0 takes any free port")
	flags.BoolVar(&opts.verbose, "v", false, "print each call")
	flags.StringVar((*string)(&opts.preset), "preset", string(sim.AllOff), "`position` of every behaviour switch: all-off or all-on")
	flags.Func("behaviour", "turn one switch on, or off with `name`=false; may be repeated", func(text string) error {
		name, position, given := strings.Cut(text, "=")
		on, err := strconv.ParseBool(position)
		if given && err != nil {
			return errors.New("the position must be true or false")
		}
		opts.behaviours[sim.Behaviour(name)] = on || !given
		return nil
	})
	flags.Func("now", "start the clock at this RFC 3339 `time`", func(text string) (err error) {
		opts.sandbox.Now, err = time.Parse(time.RFC3339, text)
		return err
	})
	err := flags.Parse(args)
	opts.command = flags.Args()
	return opts, err
}

func serve(ctx context.Context, opts options, stdout, stderr io.Writer) (err error) {
	s, err := sandbox.Start(ctx, opts.sandbox)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	if err := s.Behaviours.Apply(opts.preset, opts.behaviours); err != nil {
		return err
	}
	if opts.verbose {
		s.OnRequest(func(r sim.Request) { fmt.Fprintf(stderr, "sandbox: %s %s\n", r.Service, r.Operation) })
	}

	if len(opts.command) > 0 {
		return runCommand(ctx, opts.command, s.Environment(), stdout, stderr)
	}
	fmt.Fprint(stdout, shellCommands(s.Environment()))
	fmt.Fprintf(stderr, "\n# The sandbox is at %s. Paste the lines above into another shell. Ctrl-C stops it.\n", s.URL)
	<-ctx.Done()
	return nil
}

// shellCommands also clears, in the shell that runs them, whatever could lead to a real account.
func shellCommands(variables map[string]string) string {
	var script strings.Builder
	fmt.Fprintf(&script, "for name in $(env | grep -E -o '^(%s)[A-Za-z0-9_]*'); do unset \"$name\"; done\n",
		strings.Join(sandbox.CloudPrefixes(), "|"))
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		fmt.Fprintf(&script, "export %s='%s'\n", name, strings.ReplaceAll(variables[name], `'`, `'\''`))
	}
	return script.String()
}

func runCommand(ctx context.Context, command []string, variables map[string]string, stdout, stderr io.Writer) error {
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, stdout, stderr
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool { return len(sandbox.CloudVariables([]string{entry})) > 0 })
	for name, value := range variables {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	// Ctrl-C reaches the command from the terminal too, and a second signal would make
	// Terraform quit without saving state. So it gets time to finish before it is ended.
	cmd.Cancel = func() error { return os.ErrProcessDone } // nil would turn its success into an error
	cmd.WaitDelay = 10 * time.Second
	return cmd.Run()
}
