package spot

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"github.com/hpc-tf/terraform-provider-hpc/internal/provider/base"
)

// ownerKey holds, in private state, the token that this resource writes into its
// array. With it a late Delete spares an array that another resource has taken over.
const ownerKey = "owner"

// appliedKey holds a digest of the last write. A plan that matches it only undoes drift.
const appliedKey = "applied"

func newOwner() string { return strings.ToLower(rand.Text()[:12]) }

// storedOwner returns the token, which is empty for an imported array that the provider never wrote.
func storedOwner(ctx context.Context, private base.PrivateState) (token string, stored bool) {
	return storedText(ctx, private, ownerKey)
}

func storeOwner(ctx context.Context, private base.PrivateState, token string) diag.Diagnostics {
	return private.SetKey(ctx, ownerKey, []byte(strconv.Quote(token)))
}

func storeApplied(ctx context.Context, private base.PrivateState, m *nodearrayModel) diag.Diagnostics {
	return private.SetKey(ctx, appliedKey, []byte(strconv.Quote(m.writeDigest())))
}

func wasApplied(ctx context.Context, private base.PrivateState, m *nodearrayModel) bool {
	digest, _ := storedText(ctx, private, appliedKey)
	return digest == m.writeDigest()
}

// writeDigest covers nodearray.WriteInputs.
func (m *nodearrayModel) writeDigest() string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, m.TemplateSection, m.ClusterTemplate, m.TemplateCluster, m.TemplateParameters, m.Scheduler)))
}

func storedText(ctx context.Context, private base.PrivateState, key string) (text string, stored bool) {
	raw, _ := private.GetKey(ctx, key) // fails only for a reserved key
	text, err := strconv.Unquote(string(raw))
	return text, err == nil
}
