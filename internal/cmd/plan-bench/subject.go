package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// kind is a type of resource to plan. Its body has one verb, for the resource's number.
type kind struct{ resource, header, body string }

var (
	floorKind = kind{resource: "terraform_data", body: `input = "node-%d"`}

	groupKind = kind{
		resource: "hpc_compute_node_group",
		header: `terraform {
			  required_providers {
			    hpc = { source = "hpc-tf/hpc" }
			  }
			}
			provider "hpc" { offline = true }`,
		body: `cluster                  = "research"
			name                     = "group-%d"
			instance_types           = ["hpc7a.96xlarge"]
			subnet_ids               = ["subnet-0a1b2c3d4e5f60718"]
			launch_template          = { id = "lt-0a1b2c3d4e5f60718", version = "3" }
			iam_instance_profile_arn = "arn:aws:iam::123456789012:instance-profile/node"
			max_instance_count       = 1
			slurm_version            = "25.11"
			slurm_settings           = { Sockets = 24, Parameters = "l3cache_as_socket" }`,
	}
)

// subject is one configuration, and how long its plans took.
type subject struct {
	kind     kind
	count    int
	cli, dir string
	times    []time.Duration
}

func newSubject(k kind, count int) *subject { return &subject{kind: k, count: count} }

func (s *subject) prepare(ctx context.Context, cli, root string) error {
	s.cli, s.dir = cli, filepath.Join(root, fmt.Sprint(s.kind.resource, s.count))
	var config strings.Builder
	config.WriteString(s.kind.header + "\n")
	for i := range s.count {
		fmt.Fprintf(&config, "resource %q \"r%d\" {\n%s\n}\n", s.kind.resource, i, fmt.Sprintf(s.kind.body, i))
	}
	if err := os.Mkdir(s.dir, 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(s.dir, "main.tf"), []byte(config.String()), 0o600); err != nil {
		return err
	}
	if output, err := s.command(ctx, "init").CombinedOutput(); err != nil {
		return fmt.Errorf("init of %s: %w\n%s", s.kind.resource, err, output)
	}
	return nil
}

func (s *subject) command(ctx context.Context, verb string) *exec.Cmd {
	command := exec.CommandContext(ctx, s.cli, verb, "-input=false", "-no-color")
	command.Dir = s.dir
	return command
}

func (s *subject) time(ctx context.Context) error {
	start := time.Now()
	output, err := s.command(ctx, "plan").CombinedOutput()
	s.times = append(s.times, time.Since(start))
	if err != nil || !bytes.Contains(output, fmt.Appendf(nil, "Plan: %d to add", s.count)) {
		return fmt.Errorf("the plan of %s did not add %d resources:\n%s", s.kind.resource, s.count, output[max(len(output)-2000, 0):])
	}
	return nil
}
