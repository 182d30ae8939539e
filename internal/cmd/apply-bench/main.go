// Command apply-bench times an apply and a destroy against the time that the cloud itself needs.
// It runs under hpc-sandbox, and `make bench` sets it up.
package main

import (
	"context"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"log"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

//go:embed stack.tf
var stack []byte

// criticalChanges is how many changes must follow one another: the cluster, then the groups, then the queues.
const criticalChanges = 3

func main() {
	cli := flag.String("cli", "terraform", "the CLI, whose configuration must supply hpc-tf/hpc")
	pace := flag.Duration("pace", 20*time.Second, "how long the sandbox takes for each change")
	flag.Parse()
	if err := run(context.Background(), *cli, *pace); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, cli string, pace time.Duration) error {
	dir, err := os.MkdirTemp("", "apply-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	terraform := func(arguments ...string) error {
		command := exec.CommandContext(ctx, cli, append(arguments, "-input=false", "-no-color")...)
		command.Dir = dir
		if output, err := command.CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w\n%s", arguments[0], err, output)
		}
		return nil
	}
	if err := errors.Join(setPace(ctx, pace), os.WriteFile(filepath.Join(dir, "main.tf"), stack, 0o600), terraform("init")); err != nil {
		return err
	}

	critical := criticalChanges * pace
	fmt.Printf("\n| A cluster, 6 groups and 4 queues | Time, s | Against the critical path of %.0f s |\n|---|---|---|\n", critical.Seconds())
	for _, verb := range []string{"apply", "destroy"} {
		start := time.Now()
		if err := terraform(verb, "-auto-approve"); err != nil {
			return err
		}
		took := time.Since(start).Seconds()
		fmt.Printf("| %s | %.1f | %.2f |\n", verb, took, took/critical.Seconds())
	}
	return nil
}

func setPace(ctx context.Context, pace time.Duration) error {
	body := strings.NewReader(fmt.Sprintf(`{"duration": %q}`, pace))
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, os.Getenv("HPC_SANDBOX_URL")+"/_sandbox/aws/pace", body)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return fmt.Errorf("reaching the sandbox: %w", err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the sandbox answered %s", response.Status)
	}
	return nil
}
