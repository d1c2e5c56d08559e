package query

import (
	"cmp"
	"context"

	"go.opentelemetry.io/otel/trace"

	"github.com/braid/braid/answer"
	"github.com/braid/braid/api"
)

// ask runs a query, and has the language model answer from its hits.
func (s *Service) ask(ctx context.Context, r request) (body []byte, err error) {
	ctx, span := s.Tracer.Receive(ctx, "ask", trace.SpanKindServer, r.subject, r.header)
	defer func() { span.Finish(err) }()
	var asked api.AskRequest
	if err := cmp.Or(api.Decode(r.body, &asked), asked.Validate()); err != nil {
		return nil, err
	}
	if s.LLM == nil {
		return nil, api.Errorf(api.Unavailable, "the worker has no language model; give it --llm openai:NAME or --llm ollama:NAME")
	}
	ctx, cancel := withDeadline(ctx, r, asked.Waiting())
	defer cancel()
	run, err := s.newSearch(ctx, r, asked.Query, span)
	if err != nil {
		return nil, err
	}
	found, err := s.answer(ctx, r, run, span)
	if err != nil {
		return nil, err
	}
	s.record(r, run, found)
	reply := api.AskReply{Empty: found.Empty}
	if len(found.Hits) > 0 {
		if reply, err = s.write(ctx, asked, found.Hits); err != nil {
			return nil, err
		}
	}
	reply.Degraded, reply.TraceID = append(reply.Degraded, found.Degraded...), found.TraceID
	return s.encode(reply)
}

func (s *Service) write(ctx context.Context, asked api.AskRequest, hits []api.Hit) (reply api.AskReply, err error) {
	passages := answer.Pack(hits, cmp.Or(asked.Budget, api.DefaultBudget))
	if len(passages) == 0 {
		return reply, api.BadRequestf(`field "budget" is too small for any passage`)
	}
	ctx, span := s.Tracer.Generation(ctx, s.LLM.Name)
	defer func() { span.Finish(err) }()
	switch reply, err = s.LLM.Write(ctx, asked.Text, passages); {
	case err == nil:
		return reply, nil
	case ctx.Err() != nil:
		return reply, api.Errorf(api.Timeout, "%s did not answer within %s", s.LLM.Name, asked.Waiting().Timeout())
	}
	return reply, api.Errorf(api.Unavailable, "%s: %v", s.LLM.Name, err)
}
