package main

import (
	"bufio"
	"context"
	"errors"
	"io"
	"log"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/braid/braid/api"
	"github.com/braid/braid/client"
	"github.com/braid/braid/internal/cores"
)

// A served is braid serve, under its default settings, with a client over loopback.
type served struct {
	*client.Client
	program, folder string
	http            string
	process         *exec.Cmd
	nc              *nats.Conn
	sent            int
}

// serve starts braid on a folder. Settings are variables, as NAME=value.
func (b *bench) serve(folder string, settings ...string) *served {
	s := &served{program: b.braid, folder: folder}
	s.process = exec.Command(b.braid, "serve", "--data", folder, "--listen", "127.0.0.1:0")
	s.process.Env = slices.Concat(os.Environ(), []string{"BRAID_HTTP=off"}, settings)
	logs := bufio.NewReader(must(s.process.StderrPipe()))
	check(s.process.Start())
	ready := regexp.MustCompile(`msg=ready nats=(\S+)(?: http=(\S+))?`)
	for s.nc == nil {
		line, err := logs.ReadString('\n')
		if match := ready.FindStringSubmatch(line); match != nil {
			s.nc, s.http = must(nats.Connect(match[1])), match[2]
		} else if log.Print(line); err != nil {
			log.Fatal("braid serve ended")
		}
	}
	go func() { _, _ = io.Copy(io.Discard, logs) }()
	s.Client = must(client.New(s.nc, api.DefaultCollection))
	return s
}

func (s *served) name() string { return "braid" }
func (s *served) pid() int     { return s.process.Process.Pid }

func (s *served) stop() {
	s.nc.Close()
	check(errors.Join(s.process.Process.Signal(os.Interrupt), s.process.Wait()))
}

func (s *served) load(ctx context.Context, docs []api.Document) time.Duration {
	return load(ctx, s.Client, docs)
}

// padding is white space that differs for each number. It changes no token, but keeps a query's vector out of braid's cache.
func padding(n int) string {
	return strings.NewReplacer("0", " ", "1", "\t").Replace(strconv.FormatInt(int64(n), 2))
}

func (s *served) ask(ctx context.Context, q search, number int) (o outcome) {
	asked := api.Query{Text: q.Text + padding(number), Mode: q.Mode, Vector: q.Vector, AllowDegraded: new(false), Wait: api.Wait{TimeoutMS: 60_000}}
	if q.Percent > 0 {
		asked.Filter = below(q.Percent)
	}
	var reply api.Reply
	o.Seconds = timed(func() { reply = must(s.Query(ctx, asked)) }).Seconds()
	for _, hit := range reply.Hits {
		o.IDs = append(o.IDs, hit.ID)
	}
	return o
}

func (s *served) search(ctx context.Context, queries []search) (outcomes []outcome) {
	for _, q := range queries {
		s.sent++
		outcomes = append(outcomes, s.ask(ctx, q, s.sent))
	}
	return outcomes
}

func (s *served) saturate(ctx context.Context, queries []search) float64 {
	var callers sync.WaitGroup
	first, n := s.sent+1, 4*cores.Count
	s.sent += len(queries)
	return float64(len(queries)) / timed(func() {
		for caller := range n {
			callers.Go(func() {
				for i := caller; i < len(queries); i += n {
					s.ask(ctx, queries[i], first+i)
				}
			})
		}
		callers.Wait()
	}).Seconds()
}

// run times a command on the folder.
func (s *served) run(command string, args ...string) time.Duration {
	return timed(func() {
		if output, err := exec.Command(s.program, append([]string{command, "--data", s.folder}, args...)...).CombinedOutput(); err != nil {
			log.Fatalf("braid %s: %v\n%s", command, err, output)
		}
	})
}

func (s *served) coldSearch(text string) time.Duration { return s.run("search", text) }
