package eval

import (
	"errors"
	"fmt"
	"slices"
)

// Regressions returns an error for each class, [All] included, in which the last run has fallen by more than tolerance since an earlier report.
func (r *Report) Regressions(earlier *Report, tolerance float64) error {
	switch {
	case len(earlier.Runs) == 0 || len(earlier.Classes) == 0:
		return errors.New(`the baseline is not the output of "braid eval --json"`)
	case earlier.Metric != r.Metric || earlier.Queries != r.Queries:
		return fmt.Errorf("the baseline is %s on %d queries, and this is %s on %d; save a new one", earlier.Metric, earlier.Queries, r.Metric, r.Queries)
	}
	var falls []error
	for _, then := range earlier.Classes {
		at := slices.IndexFunc(r.Classes, func(c ClassReport) bool { return c.Class == then.Class })
		if at < 0 {
			return fmt.Errorf("the baseline has the class %q, and these queries do not; save a new one", then.Class)
		}
		if before, now := then.Runs[earlier.Final()].Mean, r.Classes[at].Runs[r.Final()].Mean; before-now > tolerance {
			falls = append(falls, fmt.Errorf("regression: %s of %s queries fell from %.4f to %.4f", r.Metric, then.Class, before, now))
		}
	}
	return errors.Join(falls...)
}
