package main

import (
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"regexp"

	"github.com/nats-io/nats.go"
	"github.com/spf13/pflag"
)

// natsOptions say how to reach a NATS server, with the flags and variables of the nats CLI.
type natsOptions struct {
	url, user, password, token, creds, nkey string
	cert, key, ca, inboxPrefix              string
}

func (o *natsOptions) addFlags(flags *pflag.FlagSet) {
	for _, f := range []struct {
		value                 *string
		name, variable, usage string
	}{
		{&o.url, "nats", "NATS_URL", "`URL` of an outside NATS server, or several with commas between"},
		{&o.user, "user", "NATS_USER", "NATS user name"},
		{&o.password, "password", "NATS_PASSWORD", "NATS password"},
		{&o.token, "token", "NATS_TOKEN", "NATS token; serve requires it of clients"},
		{&o.creds, "creds", "NATS_CREDS", "NATS credentials `file`"},
		{&o.nkey, "nkey", "NATS_NKEY", "`file` with an NKey seed"},
		{&o.cert, "tlscert", "NATS_CERT", "`file` with a TLS client certificate"},
		{&o.key, "tlskey", "NATS_KEY", "`file` with its private key"},
		{&o.ca, "tlsca", "NATS_CA", "`file` with the certificate authority of the server"},
		{&o.inboxPrefix, "inbox-prefix", "NATS_INBOX_PREFIX", "reply `prefix`, for a client confined to one collection"},
	} {
		flags.StringVar(f.value, f.name, "", f.usage)
		flags.Lookup(f.name).Annotations = map[string][]string{alsoVariable: {f.variable}}
	}
}

func (o natsOptions) hasCredentials() bool {
	return o.user+o.token+o.creds+o.nkey+o.cert != "" || withoutSecrets(o.url) != o.url
}

func (o natsOptions) authentication() ([]nats.Option, error) {
	var options []nats.Option
	add := func(wanted bool, option nats.Option) {
		if wanted {
			options = append(options, option)
		}
	}
	add(o.user != "" && o.password != "", nats.UserInfo(o.user, o.password))
	add(o.user != "" && o.password == "", nats.Token(o.user)) // as the nats CLI reads it
	add(o.token != "", nats.Token(o.token))
	add(o.creds != "", nats.UserCredentials(o.creds))
	add(o.cert != "" || o.key != "", nats.ClientCert(o.cert, o.key))
	add(o.ca != "", nats.RootCAs(o.ca))
	add(o.inboxPrefix != "", nats.CustomInboxPrefix(o.inboxPrefix))
	if o.nkey == "" {
		return options, nil
	}
	nkey, err := nats.NkeyOptionFromSeed(o.nkey)
	return append(options, nkey), err
}

// dial connects, and from then on reconnects for ever.
func (o natsOptions) dial(log *slog.Logger) (*nats.Conn, error) {
	options, err := o.authentication()
	if err != nil {
		return nil, err
	}
	nc, err := nats.Connect(o.url, append(options,
		nats.Name("braid"), nats.MaxReconnects(-1), nats.IgnoreAuthErrorAbort(), logErrors(log),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) {
			if err != nil {
				log.Warn("lost the connection to NATS", "error", err)
			}
		}),
		nats.ReconnectHandler(func(nc *nats.Conn) { log.Info("connected to NATS again", "server", nc.ConnectedAddr()) }),
	)...)
	if _, malformed := errors.AsType[*url.Error](err); malformed {
		err = errors.New("it is not a URL") // the parser's own words would quote the password
	}
	if err != nil {
		return nil, fmt.Errorf("connect to NATS at %s: %w", withoutSecrets(o.url), err)
	}
	return nc, nil
}

func logErrors(log *slog.Logger) nats.Option {
	return nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { log.Warn("NATS", "error", err) })
}

var userInfo = regexp.MustCompile(`(^|,)(\s*\w+://)?[^,]*@`)

// withoutSecrets removes the user, password or token from each of a list of URLs.
func withoutSecrets(urls string) string { return userInfo.ReplaceAllString(urls, "$1$2") }
