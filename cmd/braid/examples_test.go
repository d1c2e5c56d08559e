package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheGoExamplesRun(t *testing.T) {
	t.Parallel()
	s := serve(t, "--data", t.TempDir())
	for example, found := range map[string]string{"client": "kb/42 We retry", "embedded": "kb/7 Passwords expire"} {
		program := filepath.Join(t.TempDir(), example)
		output, err := exec.Command("go", "build", "-o", program, "../../examples/"+example).CombinedOutput()
		require.NoError(t, err, string(output))
		run := exec.Command(program)
		run.Dir, run.Env = t.TempDir(), append(os.Environ(), "NATS_URL="+s.url)
		output, err = run.CombinedOutput()
		require.NoError(t, err, string(output))
		require.Contains(t, string(output), found)
	}
}
