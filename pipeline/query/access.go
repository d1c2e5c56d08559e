package query

import (
	"github.com/braid/braid/api"
	"github.com/braid/braid/pipeline/streams"
)

// authorize refuses a read without the filter that its collection requires.
func (s *Service) authorize(collection string, filter api.Filter) error {
	catalog, err := s.Catalog()
	if err != nil {
		return err
	}
	return filter.Require(catalog.Required[collection])
}

// protects reports whether a collection requires a filter, or may.
func (s *Service) protects(collection string) bool {
	return s.authorize(collection, api.Filter{}) != nil
}

// report describes a failure. It has no metadata to hold against a filter, so where one is required it names no document.
func (s *Service) report(failure *streams.Failure) *api.Failure {
	report := failure.Report()
	if s.protects(failure.Write.Collection) {
		report.ID, report.Object, report.Reason = "", "", "the reason is withheld, because the collection requires a filter; an operator sees it in braid status"
	}
	return report
}
