// Package qdranttest gives tests a Qdrant to talk to.
package qdranttest

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braid/braid/retriever/qdrant"
)

// Address returns the host and port of the server that BRAID_TEST_QDRANT names. Without
// one it starts Qdrant's embedded engine behind a gRPC front, which "make test" installs.
// If that is missing too, the test is skipped, or fails under CI.
func Address(t testing.TB) string {
	t.Helper()
	if address := os.Getenv("BRAID_TEST_QDRANT"); address != "" {
		return strings.TrimPrefix(address, "http://")
	}
	address, err := front()
	if err != nil && os.Getenv("CI") != "true" {
		t.Skipf("no Qdrant to test with: %v", err)
	}
	require.NoError(t, err)
	return address
}

// Connect connects to an address for the length of a test.
func Connect(t testing.TB, address string) *qdrant.Server {
	server, err := qdrant.Connect(qdrant.Config{URL: address})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, server.Close()) })
	return server
}

// running keeps the front's standard input open. It exits when that closes with the test process.
var running *exec.Cmd

var front = sync.OnceValues(func() (string, error) {
	_, here, _, _ := runtime.Caller(0)
	folder := filepath.Dir(here)
	running = exec.Command(filepath.Join(folder, "../../../.tools/venv/bin/python"), filepath.Join(folder, "edge_front.py"))
	if _, err := running.StdinPipe(); err != nil {
		return "", err
	}
	output, err := running.StdoutPipe()
	if err == nil {
		err = running.Start()
	}
	if err != nil {
		return "", err
	}
	address, err := bufio.NewReader(output).ReadString('\n')
	if err != nil {
		return "", fmt.Errorf("%s did not start: %w", running, err)
	}
	return strings.TrimSpace(address), nil
})
