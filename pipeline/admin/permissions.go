package admin

import (
	"fmt"

	"github.com/braid/braid/api"
)

// Permissions returns the part of a NATS user's configuration that confines it to one
// collection. The client must use [api.InboxPrefix] as the prefix of its reply subjects.
func Permissions(collection string) string {
	return fmt.Sprintf(`permissions: {
  publish: [
    "braid.%[1]s.put", "braid.%[1]s.delete",
    "braid.%[1]s.query", "braid.%[1]s.why", "braid.%[1]s.ask", "braid.%[1]s.get", "braid.%[1]s.list",
    "braid.%[1]s.status", "braid.%[1]s.failures", "braid.%[1]s.failure", "braid.%[1]s.feedback",
    # Large uploads:
    "$O.%[2]s.>",
    "$JS.API.STREAM.INFO.OBJ_%[2]s",
    "$JS.API.STREAM.MSG.GET.OBJ_%[2]s",
    "$JS.API.STREAM.PURGE.OBJ_%[2]s"
  ]
  subscribe: ["%[3]s.>", "braid.%[1]s.failed"]
}
`, collection, api.UploadBucket(collection), api.InboxPrefix(collection))
}
