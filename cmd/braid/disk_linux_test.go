package main

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/require"
)

func TestAFullDiskEndsTheCommandWithItsCauseAndLosesNothing(t *testing.T) {
	disk := t.TempDir()
	if err := syscall.Mount("tmpfs", disk, "tmpfs", 0, "size=32m"); err != nil {
		t.Skipf("cannot make a small disk: %v", err)
	}
	t.Cleanup(func() { require.NoError(t, syscall.Unmount(disk, syscall.MNT_DETACH)) })
	s := serve(t, "--data", disk, "--embedder", "none")
	mustBraid(t, "ingest", "../../examples/support", "--data", disk)
	filler := filepath.Join(disk, "filler")
	require.ErrorIs(t, os.WriteFile(filler, make([]byte, 32<<20), 0o600), syscall.ENOSPC)

	nc := must(nats.Connect(s.url))
	defer nc.Close()
	require.NoError(t, nc.Publish("braid.default.put", make([]byte, 1<<19)))
	<-s.exited
	require.Equal(t, 1, s.ProcessState.ExitCode())
	require.Regexp(t, "braid: the embedded NATS server cannot write: .*no space left on device", s.log.String())

	require.NoError(t, os.Remove(filler))
	require.Regexp(t, `documents +7`, mustBraid(t, "status", "--data", disk))
	mustBraid(t, "ingest", "../../README.md", "--data", disk)
	mustBraid(t, "check", "--data", disk)
}
