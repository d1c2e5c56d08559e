package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/require"

	"github.com/braid/braid/embedder/remote"
)

func TestMain(m *testing.M) {
	isTests := filepath.Base(os.Args[0]) != "braid" // the same binary is also the command under test
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); isTests && (strings.HasPrefix(name, "NATS_") || strings.HasPrefix(name, "OTEL_")) {
			_ = os.Unsetenv(name) // a developer's own servers are not for tests
		}
	}
	// The race detector otherwise waits a second as each process exits.
	_ = os.Setenv("GORACE", "atexit_sleep_ms=0")
	testscript.Main(m, map[string]func(){"braid": main})
}

// TestScripts runs the sessions in testdata with the real model.
func TestScripts(t *testing.T) {
	examples, err := filepath.Abs("../../examples")
	require.NoError(t, err)
	testscript.Run(t, testscript.Params{Dir: "testdata", RequireExplicitExec: true, Setup: func(env *testscript.Env) error {
		env.Vars = append(os.Environ(), "WORK="+env.WorkDir, "PWD="+env.WorkDir) // with the caches, and the way to fill them
		return os.CopyFS(filepath.Join(env.WorkDir, "examples"), os.DirFS(examples))
	}})
}

func TestSecretsAreTakenOutOfURLs(t *testing.T) {
	require.Equal(t, "nats://a:4222,tls://b, c", withoutSecrets("nats://user:p@ss@a:4222,tls://token@b, c"))
}

func TestOpenAIsKeyGoesToNoOtherServer(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "secret")
	t.Setenv("OPENAI_BASE_URL", "")
	require.Equal(t, remote.Server{URL: "https://api.openai.com/v1", Key: "secret"}, modelOptions{}.servers()[remote.OpenAI])
	own := remote.Server{URL: "https://models.invalid/v1"}
	require.Equal(t, map[string]remote.Server{remote.OpenAI: own, remote.Ollama: {}, remote.TEI: {}}, modelOptions{openAI: own}.servers())
}
