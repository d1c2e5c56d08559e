// Package datadir lets processes share a data folder. One holds it and runs the
// workers; the others are its guests, and connect to the address that it publishes.
//
// Two NATS servers on one folder would both acknowledge writes and lose half of
// them, so the lock is taken before a server starts. The system releases it when the holder dies.
package datadir

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/gofrs/flock"
)

const retryDelay = 20 * time.Millisecond

// An Address is how to reach a folder's holder.
type Address struct {
	URL   string `json:"url"`
	Token string `json:"token,omitempty"`
	// Lasting is set by a holder that serves until it is stopped.
	Lasting bool `json:"lasting,omitzero"`
}

// A Dir is a data folder, as its holder or a guest sees it.
type Dir struct {
	path           string
	holder, guests *flock.Flock
}

// Open creates the folder if need be. It takes no lock yet.
func Open(path string) (*Dir, error) {
	return &Dir{
		path:   path,
		holder: flock.New(filepath.Join(path, "holder.lock")),
		guests: flock.New(filepath.Join(path, "guests.lock")),
	}, os.MkdirAll(path, 0o700)
}

// NATS returns the folder of the embedded server's streams.
func (d *Dir) NATS() string { return filepath.Join(d.path, "nats") }

// Index returns the folder of the indexes.
func (d *Dir) Index() string { return filepath.Join(d.path, "index") }

func (d *Dir) addressFile() string { return filepath.Join(d.path, "address.json") }

// Enter makes the caller the holder and returns nil, or makes it a guest and
// returns the holder's address. It waits while a holder is starting or stopping.
func (d *Dir) Enter(ctx context.Context) (*Address, error) {
	for {
		if held, err := d.holder.TryLock(); err != nil {
			return nil, err
		} else if held {
			return nil, d.unpublish() // a holder that was killed left its address
		}
		if address, err := d.visit(); address != nil || err != nil {
			return address, err
		}
		select {
		case <-time.After(retryDelay):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// visit reads the address under the guests' lock, so the holder cannot leave in between.
func (d *Dir) visit() (*Address, error) {
	if admitted, err := d.guests.TryRLock(); !admitted {
		return nil, err
	}
	var address Address
	if data, err := os.ReadFile(d.addressFile()); err != nil || json.Unmarshal(data, &address) != nil {
		return nil, d.guests.Unlock()
	}
	return &address, nil
}

// Publish invites guests. Only the folder's owner can read the address.
func (d *Dir) Publish(address Address) error {
	data, err := json.Marshal(address)
	if err != nil {
		return err
	}
	return os.WriteFile(d.addressFile(), data, 0o600)
}

// SeeOut admits no more guests, and waits until those that came have left or ctx ends.
func (d *Dir) SeeOut(ctx context.Context) error {
	if err := d.unpublish(); err != nil {
		return err
	}
	if _, err := d.guests.TryLockContext(ctx, retryDelay); err != nil && ctx.Err() == nil {
		return err
	}
	return nil
}

func (d *Dir) unpublish() error {
	if err := os.Remove(d.addressFile()); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return nil
}

// Leave gives up the folder. The caller may enter again.
func (d *Dir) Leave() error { return errors.Join(d.guests.Unlock(), d.holder.Unlock()) }
