package provider

import (
	"context"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-waitcond/internal/api"
)

// A reference names a handle. As NAME/SERVER_ID it means that very handle, and as NAME whichever has the name now.
type reference struct{ name, serverID string }

func parseReference(value types.String) reference {
	name, serverID, _ := strings.Cut(value.ValueString(), "/")
	return reference{name, serverID}
}

func handleID(name, serverID string) types.String { return types.StringValue(name + "/" + serverID) }

func (r reference) matches(serverID string) bool {
	return r.serverID == "" || serverID == "" || r.serverID == serverID
}

// sameHandle tells whether a planned reference is sure to mean the handle that the stored one does.
func sameHandle(planned, stored types.String) bool {
	a, b := parseReference(planned), parseReference(stored)
	return !planned.IsUnknown() && a.name == b.name && a.matches(b.serverID)
}

// require makes another handle under the same name count as a lost one.
func (r reference) require(serverID string) error {
	if r.matches(serverID) {
		return nil
	}
	return &api.Error{Code: api.HandleNotFound, Detail: fmt.Sprintf("The handle %s was deleted, and another has its name now.", r.name)}
}

func (s *session) getVerdict(ctx context.Context, handle reference, withData bool) (*api.Verdict, error) {
	verdict, err := s.client.GetVerdict(ctx, handle.name, withData)
	if err != nil {
		return nil, err
	}
	return verdict, handle.require(verdict.Handle.ID)
}

func (s *session) getToken(ctx context.Context, handle reference, machineID string) (*api.Token, error) {
	token, err := s.client.GetToken(ctx, handle.name, machineID)
	if err != nil {
		return nil, err
	}
	return token, handle.require(token.HandleID)
}
