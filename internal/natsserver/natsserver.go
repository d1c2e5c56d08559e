// Package natsserver runs a NATS server with JetStream inside the process.
package natsserver

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/braid/braid/internal/loopback"
)

// AnyPort listens on a free port of the loopback interface.
const AnyPort = "127.0.0.1:0"

// Config describes a server.
type Config struct {
	// Folder holds the streams. Only one server may use it.
	Folder string
	// Listen is a host and port. Beyond loopback it needs a Token.
	Listen string
	// Token, if set, is required of every client.
	Token string
	Log   *slog.Logger
	// OnBroken, if set, is called when a write to disk has failed. The stream takes no more until the server is started again.
	OnBroken func(error)
}

// A Server is a running NATS server.
type Server struct {
	server *server.Server
	token  string
}

// Start returns once the server takes clients. It syncs each message to disk before it acknowledges.
func Start(config Config) (*Server, error) {
	host, portText, err := net.SplitHostPort(config.Listen)
	port, portErr := strconv.Atoi(portText)
	if err != nil || portErr != nil {
		return nil, fmt.Errorf("listen address %q is not HOST:PORT", config.Listen)
	}
	if !loopback.Is(host) && config.Token == "" {
		return nil, fmt.Errorf("listening on %s would open every document to the network; set a token, or listen on 127.0.0.1", config.Listen)
	}
	if port == 0 {
		port = server.RANDOM_PORT
	}
	s, err := server.NewServer(&server.Options{
		ServerName: "braid", Host: host, Port: port, Authorization: config.Token,
		JetStream: true, StoreDir: config.Folder, SyncAlways: true, NoSigs: true, DisableJetStreamBanner: true,
	})
	if err != nil {
		return nil, fmt.Errorf("start NATS: %w", err)
	}
	log := &logger{Logger: config.Log, onBroken: config.OnBroken}
	s.SetLogger(log, false, false)
	s.Start()
	for !s.ReadyForConnections(50*time.Millisecond) || log.fatal.Load() != nil {
		if fatal := log.fatal.Load(); fatal != nil {
			s.Shutdown()
			return nil, errors.New("start NATS: " + *fatal)
		}
	}
	return &Server{server: s, token: config.Token}, nil
}

// URL returns the address for other processes, without the token.
func (s *Server) URL() string { return s.server.ClientURL() }

// Connect connects through memory rather than a socket.
func (s *Server) Connect(options ...nats.Option) (*nats.Conn, error) {
	return nats.Connect("", append(options, nats.InProcessServer(s.server), nats.Token(s.token))...)
}

// Stop returns once the server has closed its files.
func (s *Server) Stop() {
	s.server.Shutdown()
	s.server.WaitForShutdown()
}

// logger passes on the server's errors, and keeps the one that stopped it from starting.
type logger struct {
	*slog.Logger
	fatal    atomic.Pointer[string]
	onBroken func(error)
}

func (l *logger) Fatalf(format string, args ...any) {
	l.fatal.CompareAndSwap(nil, new(fmt.Sprintf(format, args...)))
}

func (l *logger) Errorf(format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	l.Error("NATS: " + message)
	if _, cause, broken := strings.Cut(message, "critical write error: "); broken && l.onBroken != nil {
		l.onBroken(fmt.Errorf("the embedded NATS server cannot write: %s; what it acknowledged is kept", cause))
	}
}

func (l *logger) Warnf(format string, args ...any) { l.Debug("NATS: " + fmt.Sprintf(format, args...)) }
func (*logger) Noticef(string, ...any)             {}
func (*logger) Debugf(string, ...any)              {}
func (*logger) Tracef(string, ...any)              {}
