package api

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"math"
)

// The arms of an experiment.
const (
	ArmA = "a"
	ArmB = "b"
)

// An Experiment splits the queries that name a user between two settings, each laid over the collection's defaults.
type Experiment struct {
	// ID differs from run to run, and so does the split.
	ID string   `json:"id"`
	A  Defaults `json:"a"`
	B  Defaults `json:"b"`
	// Share is that of the users who get B.
	Share float64 `json:"share"`
	// Stopped marks one that is kept only for its report.
	Stopped bool `json:"stopped,omitzero"`
}

// An Assignment says which arm answered a query.
type Assignment struct {
	ID  string `json:"id"`
	Arm string `json:"arm"`
}

// Validate checks the experiment.
func (e Experiment) Validate() error {
	return cmp.Or(e.A.Validate(), e.B.Validate(), inRange("share", e.Share, 0.01, 0.99))
}

// Assign returns a user's arm, which is the same on every worker, and its settings. It returns nil for a query outside the experiment.
func (e Experiment) Assign(user string) (*Assignment, Defaults) {
	if e.ID == "" || e.Stopped || user == "" {
		return nil, Defaults{}
	}
	sum := sha256.Sum256([]byte(e.ID + "\x00" + user))
	if float64(binary.BigEndian.Uint32(sum[:])) < e.Share*math.MaxUint32 {
		return &Assignment{e.ID, ArmB}, e.B
	}
	return &Assignment{e.ID, ArmA}, e.A
}
