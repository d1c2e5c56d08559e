// Package faults_test runs braid as real processes on a NATS cluster and Qdrant, and breaks things.
package faults_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/require"

	"github.com/braid/braid/embedder/embeddertest"
	"github.com/braid/braid/pipeline"
	"github.com/braid/braid/pipeline/ingest"
	"github.com/braid/braid/pipeline/streams"
	"github.com/braid/braid/retriever/qdrant"
	"github.com/braid/braid/retriever/qdrant/qdranttest"
)

const staleness = 2 * time.Second

// TestMain lets the test binary stand in for a NATS server or a worker.
func TestMain(m *testing.M) {
	switch role := os.Getenv("FAULTS_ROLE"); role {
	case "":
		os.Exit(m.Run())
	case "nats":
		runServer(os.Args[1])
	default:
		runWorker(role, os.Args[1], os.Args[2], os.Args[3], os.Args[4])
	}
	fmt.Println("ready")
	_, _ = os.Stdin.Read(make([]byte, 1)) // ends with the test process
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func runServer(file string) {
	s := must(server.NewServer(must(server.ProcessConfigFile(file))))
	s.ConfigureLogger()
	s.Start()
}

func runWorker(role, urls, qdrantURL, folder, outage string) {
	fake := embeddertest.New()
	fake.Before(func(_ context.Context, texts []string) error {
		if _, err := os.Stat(outage); err == nil {
			return errors.New("the embedder is down")
		}
		if strings.Contains(texts[0], "slow") {
			time.Sleep(50 * time.Millisecond) // lets a later write overtake this one
		}
		return nil
	})
	nc := must(nats.Connect(urls, nats.MaxReconnects(-1), nats.RetryOnFailedConnect(true), nats.ReconnectWait(100*time.Millisecond)))
	must(pipeline.Start(context.Background(), nc, pipeline.Config{
		Roles:  map[string]pipeline.Role{"ingest": pipeline.Ingest, "query": pipeline.Query}[role],
		Models: fake.Model("fake"), Folder: folder, Staleness: staleness,
		Qdrant:  must(qdrant.Connect(qdrant.Config{URL: qdrantURL})),
		Streams: streams.Config{Replicas: 3}, Ingest: ingest.Config{AckWait: 2 * time.Second},
	}))
}

// A process can be killed and started again.
type process struct {
	t     *testing.T
	role  string
	args  []string
	log   string
	cmd   *exec.Cmd
	ready chan error
}

func (p *process) start() {
	p.cmd = exec.Command(os.Args[0], p.args...)
	p.cmd.Env = append(os.Environ(), "FAULTS_ROLE="+p.role)
	output := must(os.OpenFile(p.log, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600))
	defer output.Close()
	p.cmd.Stderr = output
	must(p.cmd.StdinPipe())
	lines, ready := bufio.NewReader(must(p.cmd.StdoutPipe())), make(chan error, 1)
	require.NoError(p.t, p.cmd.Start())
	p.ready = ready
	go func() {
		_, err := lines.ReadString('\n')
		ready <- err
	}()
}

func (p *process) await() {
	select {
	case err := <-p.ready:
		p.ready <- err
		require.NoError(p.t, err, "%s did not start", p.log)
	case <-time.After(3 * time.Minute):
		require.Fail(p.t, "a process is not ready", p.log)
	}
}

func (p *process) signal(s syscall.Signal) { require.NoError(p.t, p.cmd.Process.Signal(s), p.log) }

// kill checks that the process had not died by itself.
func (p *process) kill() {
	if p.cmd.ProcessState != nil {
		return
	}
	_ = p.cmd.Process.Kill()
	_ = p.cmd.Wait()
	if !p.cmd.ProcessState.Sys().(syscall.WaitStatus).Signaled() {
		p.t.Errorf("%s ended by itself: %s", p.log, p.cmd.ProcessState)
	}
}

// A cluster is three NATS servers, two ingest workers, two query workers and Qdrant.
type cluster struct {
	servers, ingesters, queriers []*process
	urls, outage                 string
	proxy                        *qdranttest.Proxy
}

func newCluster(t *testing.T) *cluster {
	folder := t.TempDir()
	c := &cluster{outage: filepath.Join(folder, "outage"), proxy: qdranttest.NewProxy(t, qdranttest.Address(t))}
	launch := func(role string, n int, args ...string) *process {
		p := &process{t: t, role: role, args: args, log: filepath.Join(folder, fmt.Sprint(role, n, ".log"))}
		p.start()
		t.Cleanup(func() {
			p.kill()
			output := string(must(os.ReadFile(p.log)))
			if strings.Contains(output, "DATA RACE") && role != "nats" || strings.Contains(output, "panic") {
				t.Errorf("%s reports a race or a panic:\n%s", p.log, output)
			} else if t.Failed() {
				t.Logf("%s ends:\n%s", p.log, output[max(len(output)-2000, 0):])
			}
		})
		return p
	}
	addresses := freeAddresses(6)
	clients, routes := addresses[:3], addresses[3:]
	c.urls = strings.Join(clients, ",")
	for i := range 3 {
		file := filepath.Join(folder, fmt.Sprint("nats", i, ".conf"))
		require.NoError(t, os.WriteFile(file, fmt.Appendf(nil, `
			server_name: n%d
			listen: %q
			jetstream { store_dir: %q, sync_interval: always }
			cluster { name: faults, listen: %q, routes: ["nats://%s"] }`,
			i, clients[i], file+".data", routes[i], strings.Join(routes, `", "nats://`)), 0o600))
		c.servers = append(c.servers, launch("nats", i, file))
	}
	for i := range 2 {
		c.ingesters = append(c.ingesters, launch("ingest", i, c.urls, c.proxy.Address, "", c.outage))
		c.queriers = append(c.queriers, launch("query", i, c.urls, c.proxy.Address, filepath.Join(folder, fmt.Sprint("index", i)), c.outage))
	}
	c.await()
	return c
}

func (c *cluster) workers() []*process { return append(c.ingesters[:2:2], c.queriers...) }

func (c *cluster) await() {
	for _, p := range c.workers() {
		p.await()
	}
}

func freeAddresses(n int) (addresses []string) {
	for range n {
		listener := must(net.Listen("tcp", "127.0.0.1:0"))
		defer listener.Close()
		addresses = append(addresses, listener.Addr().String())
	}
	return addresses
}
