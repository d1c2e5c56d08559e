package main

import (
	"bufio"
	"context"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/braid/braid/api"
	"github.com/braid/braid/internal/cores"
	"github.com/braid/braid/internal/raw"
)

const peerScript = "bench/peers/main.py"

// A peer is a Python process that takes a command on each line, and times its own work.
type peer struct {
	python, kind, folder string
	process              *exec.Cmd
	commands             io.WriteCloser
	replies              *bufio.Reader
	// copies are further processes, one for each core, since threads in one would wait for each other.
	copies []*peer
}

// startPeer starts one whose model runs on so many threads.
func startPeer(python, kind, folder string, threads int) *peer {
	p := &peer{python: python, kind: kind, folder: folder}
	p.process = p.command(strconv.Itoa(threads))
	p.commands, p.replies = must(p.process.StdinPipe()), bufio.NewReader(must(p.process.StdoutPipe()))
	check(p.process.Start())
	return p
}

func (p *peer) command(args ...string) *exec.Cmd {
	cmd := exec.Command(p.python, append([]string{peerScript, p.kind, p.folder}, args...)...)
	cmd.Env = append(os.Environ(), "ORT_DISABLE_TELEMETRY=1", "HAYSTACK_TELEMETRY_ENABLED=False", "HF_HUB_DISABLE_TELEMETRY=1", "LANCEDB_LOG=error", "LANCE_LOG=error")
	cmd.Stderr = os.Stderr
	return cmd
}

func (p *peer) call(command string, arguments, reply any) {
	must(p.commands.Write(append(must(json.Marshal([]any{command, arguments})), '\n')))
	line, err := p.replies.ReadBytes('\n')
	if err != nil {
		log.Fatalf("%s ended during %s", p.kind, command)
	}
	check(json.Unmarshal(line, reply))
}

func (p *peer) name() string { return p.kind }
func (p *peer) pid() int     { return p.process.Process.Pid }

func (p *peer) stop() {
	for _, twin := range p.copies {
		twin.stop()
		check(os.RemoveAll(twin.folder))
	}
	check(p.commands.Close())
	check(p.process.Wait())
}

func (p *peer) load(_ context.Context, docs []api.Document) time.Duration {
	return p.loadAt("float32", docs)
}

func (p *peer) loadAt(precision string, docs []api.Document) time.Duration {
	var ids, texts []string
	var vectors []float32
	for _, doc := range docs {
		ids, texts, vectors = append(ids, doc.ID), append(texts, doc.Text), append(vectors, doc.Vector...)
	}
	path := filepath.Join(filepath.Dir(p.folder), "vectors.f32")
	check(os.WriteFile(path, raw.Bytes(vectors), 0o644))
	var seconds float64
	p.call("load", map[string]any{"ids": ids, "texts": texts, "vectors": path, "precision": precision}, &seconds)
	return time.Duration(seconds * float64(time.Second))
}

func (p *peer) search(_ context.Context, queries []search) (outcomes []outcome) {
	p.call("search", queries, &outcomes)
	return outcomes
}

func (p *peer) saturate(ctx context.Context, queries []search) float64 {
	for len(p.copies) < cores.Count {
		folder := p.folder + strconv.Itoa(len(p.copies))
		check(exec.Command("cp", "-r", p.folder, folder).Run())
		p.copies = append(p.copies, startPeer(p.python, p.kind, folder, 1))
		p.copies[len(p.copies)-1].search(ctx, queries)
	}
	var running sync.WaitGroup
	return float64(len(queries)) / timed(func() {
		for i, share := range slices.Collect(slices.Chunk(queries, (len(queries)+cores.Count-1)/cores.Count)) {
			running.Go(func() { p.copies[i].search(ctx, share) })
		}
		running.Wait()
	}).Seconds()
}

func (p *peer) coldSearch(text string) time.Duration {
	return timed(func() { must(p.command(strconv.Itoa(cores.Count), text).Output()) })
}
