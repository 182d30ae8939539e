package spot

import (
	"context"
	"crypto/rand"
	"strconv"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
)

// ownerKey holds, in private state, the token that this resource writes into its
// array. With it a late Delete spares an array that another resource has taken over.
const ownerKey = "owner"

type privateState interface {
	GetKey(ctx context.Context, key string) ([]byte, diag.Diagnostics)
	SetKey(ctx context.Context, key string, value []byte) diag.Diagnostics
}

func newOwner() string { return strings.ToLower(rand.Text()[:12]) }

// storedOwner returns the token, which is empty for an imported array that the provider never wrote.
func storedOwner(ctx context.Context, private privateState) (token string, stored bool) {
	raw, _ := private.GetKey(ctx, ownerKey) // fails only for a reserved key
	token, err := strconv.Unquote(string(raw))
	return token, err == nil
}

func storeOwner(ctx context.Context, private privateState, token string) diag.Diagnostics {
	return private.SetKey(ctx, ownerKey, []byte(strconv.Quote(token)))
}
