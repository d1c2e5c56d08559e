// Package qdrant is the vector retriever on a Qdrant server, over gRPC.
package qdrant

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	pb "github.com/qdrant/go-client/qdrant"
	"google.golang.org/grpc"
	reconnect "google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/braid/braid/internal/loopback"
)

// Config says how to reach a server, and how to create collections on it.
type Config struct {
	// URL is http://HOST:6334, or https:// for TLS. The port is that of gRPC.
	URL    string
	APIKey string
	// CA is a file with the server's certificate authority, if the system does not know it.
	CA string
	// Shards and Replicas default to the server's own settings.
	Shards, Replicas uint32
	// Quantization is "", "scalar" or "binary".
	Quantization string
}

// A Server is a connection. It is safe for concurrent use.
type Server struct {
	config       Config
	client       *pb.Client
	quantization *pb.QuantizationConfig
}

// Connect checks the settings. It does not wait for the server, which may come and go.
func Connect(config Config) (*Server, error) {
	s := &Server{config: config}
	switch config.Quantization {
	case "", "none":
	case "scalar":
		s.quantization = pb.NewQuantizationScalar(&pb.ScalarQuantization{Type: pb.QuantizationType_Int8})
	case "binary":
		s.quantization = pb.NewQuantizationBinary(&pb.BinaryQuantization{})
	default:
		return nil, fmt.Errorf("qdrant: quantization %q is not none, scalar or binary", config.Quantization)
	}
	settings, err := config.clientSettings()
	if err == nil {
		s.client, err = pb.NewClient(settings)
	}
	if err != nil {
		return nil, fmt.Errorf("qdrant: %w", err)
	}
	return s, nil
}

func (c Config) clientSettings() (*pb.Config, error) {
	if !strings.Contains(c.URL, "://") {
		c.URL = "http://" + c.URL
	}
	address, err := url.Parse(c.URL)
	if err != nil || address.Hostname() == "" || address.User != nil || address.Scheme != "http" && address.Scheme != "https" {
		return nil, errors.New("the URL must be http://HOST:PORT or https://HOST:PORT") // it may hold a secret, so it is not quoted
	}
	port, _ := strconv.Atoi(cmp.Or(address.Port(), "6334"))
	pauses := reconnect.DefaultConfig
	pauses.BaseDelay, pauses.MaxDelay = 100*time.Millisecond, 3*time.Second
	settings := &pb.Config{
		Host: address.Hostname(), Port: port, APIKey: c.APIKey, UseTLS: address.Scheme == "https",
		SkipCompatibilityCheck: true, // it only warns, and can block for a minute
		GrpcOptions: []grpc.DialOption{
			grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(64 << 20)),
			grpc.WithConnectParams(grpc.ConnectParams{Backoff: pauses, MinConnectTimeout: 10 * time.Second}),
		},
	}
	if strings.Contains(settings.Host, ":") {
		settings.Host = "[" + settings.Host + "]"
	}
	switch {
	case port == 6333:
		return nil, errors.New("port 6333 is REST; braid uses gRPC, usually on 6334")
	case c.APIKey != "" && !settings.UseTLS && !loopback.Is(address.Hostname()):
		return nil, errors.New("an API key would cross the network in the clear; use https://")
	case c.CA == "":
		return settings, nil
	}
	pem, err := os.ReadFile(c.CA)
	settings.TLSConfig = &tls.Config{RootCAs: x509.NewCertPool(), MinVersion: tls.VersionTLS12}
	if err == nil && (!settings.UseTLS || !settings.TLSConfig.RootCAs.AppendCertsFromPEM(pem)) {
		err = fmt.Errorf("%s must hold a PEM certificate, and the URL start with https://", c.CA)
	}
	return settings, err
}

// Close closes the connection.
func (s *Server) Close() error { return s.client.Close() }

// IsLost reports whether an error says that the collection does not exist.
func IsLost(err error) bool { return status.Code(err) == codes.NotFound }

// retry repeats a call that may be repeated, for as long as the server asks, or a few times if it is unreachable.
func retry[T any](ctx context.Context, call func(context.Context) (T, error)) (T, error) {
	const attempts, attemptTimeout = 4, 2 * time.Minute
	failures := 0
	return backoff.Retry(ctx, func() (T, error) {
		ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
		defer cancel()
		result, err := call(ctx)
		if limited, ok := errors.AsType[*pb.QdrantResourceExhaustedError](err); ok {
			return result, backoff.RetryAfter(max(limited.RetryAfterS, 1))
		}
		code := status.Code(err)
		passing := code == codes.Unavailable || code == codes.DeadlineExceeded || code == codes.ResourceExhausted
		if failures++; err != nil && (!passing || failures >= attempts) {
			return result, backoff.Permanent(err)
		}
		return result, err
	}, backoff.WithMaxElapsedTime(0))
}

// apply runs a write that waits. Running out of time is not an error to Qdrant, only another status.
func apply(ctx context.Context, write func(context.Context) (*pb.UpdateResult, error)) error {
	_, err := retry(ctx, func(ctx context.Context) (*pb.UpdateResult, error) {
		result, err := write(ctx)
		if err == nil && result.GetStatus() != pb.UpdateStatus_Completed {
			err = status.Errorf(codes.DeadlineExceeded, "the write ended as %s", result.GetStatus())
		}
		return result, err
	})
	return err
}
