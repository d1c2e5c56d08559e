package api

import (
	"errors"
	"fmt"
)

// A Code says what kind of failure an [Error] is, and so what a caller can do about it.
type Code string

// The error codes.
const (
	BadRequest    Code = "bad_request"     // the same request will fail again
	Unauthorized  Code = "unauthorized"    // HTTP needs the token
	Forbidden     Code = "forbidden"       // the collection requires a filter
	NotFound      Code = "not_found"       // no such collection, document or write
	ReplyTooLarge Code = "reply_too_large" // ask for less
	Overloaded    Code = "overloaded"      // try again shortly
	Unavailable   Code = "unavailable"     // something that the worker needs is down
	Timeout       Code = "timeout"         // the deadline passed
	Internal      Code = "internal"        // anything else
)

// Status returns the code's HTTP status, which NATS services use as their error code.
func (c Code) Status() int {
	switch c {
	case BadRequest:
		return 400
	case Unauthorized:
		return 401
	case Forbidden:
		return 403
	case NotFound:
		return 404
	case ReplyTooLarge:
		return 413
	case Overloaded:
		return 429
	case Unavailable:
		return 503
	case Timeout:
		return 504
	default:
		return 500
	}
}

// An Error is a failure as a client sees it.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return e.Message }

// ErrorReply is the body of a reply that failed.
type ErrorReply struct {
	Error *Error `json:"error"`
}

// Errorf returns an [Error] with the given code.
func Errorf(code Code, format string, args ...any) error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// BadRequestf returns an [Error] that blames the input.
func BadRequestf(format string, args ...any) error { return Errorf(BadRequest, format, args...) }

// CodeOf returns the code of the [Error] that err wraps, and [Internal] if there is none.
func CodeOf(err error) Code {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Code
	}
	return Internal
}

// Quote renders the start of a user's text for an error message.
func Quote(text string) string { return fmt.Sprintf("%.80q", text) }
