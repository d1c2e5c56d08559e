package main

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"
	"github.com/stretchr/testify/require"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestEachWayToAuthenticate(t *testing.T) {
	folder := t.TempDir()
	write := func(name string, data []byte) string {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), data, 0o600))
		return filepath.Join(folder, name)
	}
	user, account, operator := must(nkeys.CreateUser()), must(nkeys.CreateAccount()), must(nkeys.CreateOperator())
	userJWT := must(jwt.NewUserClaims(must(user.PublicKey())).Encode(account))

	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, IsCA: true, BasicConstraintsValid: true}
	cert := write("cert.pem", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: must(x509.CreateCertificate(rand.Reader, template, template, public, private))}))
	key := write("key.pem", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(private))}))

	for name, c := range map[string]struct {
		config string
		flags  []string
	}{
		"password": {`authorization {user: u, password: hunter2}`, []string{"--user", "u", "--password", "hunter2"}},
		"nkey":     {fmt.Sprintf(`authorization {users: [{nkey: %s}]}`, must(user.PublicKey())), []string{"--nkey", write("seed", must(user.Seed()))}},
		"mutual TLS": {
			fmt.Sprintf(`tls {cert_file: %[1]q, key_file: %[2]q, ca_file: %[1]q, verify: true}`, cert, key),
			[]string{"--tlscert", cert, "--tlskey", key, "--tlsca", cert},
		},
		"credentials": {
			fmt.Sprintf("operator: %s\nresolver: MEMORY\nresolver_preload: {%s: %s}", must(jwt.NewOperatorClaims(must(operator.PublicKey())).Encode(operator)),
				must(account.PublicKey()), must(jwt.NewAccountClaims(must(account.PublicKey())).Encode(operator))),
			[]string{"--creds", write("user.creds", must(jwt.FormatUserConfig(userJWT, must(user.Seed()))))},
		},
	} {
		t.Run(name, func(t *testing.T) {
			options := must(server.ProcessConfigFile(write("nats.conf", []byte(c.config))))
			options.Host, options.Port, options.NoSigs = "127.0.0.1", server.RANDOM_PORT, true
			s := must(server.NewServer(options))
			s.Start()
			defer s.Shutdown()
			require.True(t, s.ReadyForConnections(time.Minute))
			output, _ := braid("status", "--nats", s.ClientURL())
			require.Contains(t, output, "connect to NATS")
			output, _ = braid(append([]string{"status", "--nats", s.ClientURL()}, c.flags...)...)
			require.Contains(t, output, "no braid worker answers", "it got in")
		})
	}
}

func TestTheDeploymentsNATSConfigurationIsSafe(t *testing.T) {
	t.Setenv("NATS_TOKEN", "t0123")
	options := must(server.ProcessConfigFile("../../deploy/nats.conf"))
	require.True(t, options.JetStream && options.SyncAlways)
	require.Equal(t, "t0123", options.Authorization)
}
