package provider

import (
	"encoding/json"
	"fmt"
	"net/http"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	. "terraform-provider-waitcond/internal/apitest"
)

const (
	userdataKind = "waitcond_userdata"
	checkRoute   = "POST /v1/userdata/check"
	tokenRoute   = "GET /v1/handles/web/token"
	wrapRoute    = "POST /v1/handles/web/userdata"
	forgetRoute  = "DELETE /v1/handles/web/signals/a"
)

var (
	userdataConfig  = object{"handle": "web/abc", "machine_id": "a", "body": "true", "ready_timeout": "10m"}
	userdataOutputs = object{"id": "web/a", "revision": "r1", "rendered": "old", "token": "t1", "endpoint": "e", "signal_url": "s", "curl_cli": "c"}
	userdataState   = with(userdataConfig, userdataOutputs)
	checked         = OK(`{"kind":"script","warnings":[]}`)
)

func token(value string) http.HandlerFunc {
	return OK(fmt.Sprintf(`{"handle_id":"abc","revision":"r1","token":%q,"endpoint":"e","signal_url":"s","curl_cli":"c"}`, value))
}

func TestSpellingGivesNoNewUserdata(t *testing.T) {
	r := startRun(t)
	for _, change := range []object{
		{}, {"ready_timeout": "600"}, {"handle": "web"}, {"group": false}, {"ready": list{}, "triggers": object{}},
		{"body": nil, "body_base64": "dHJ1ZQ=="},
	} {
		config := with(userdataConfig, change)
		r.plan(userdataKind, userdataState, config).says().replacing(false).has(userdataOutputs)
		r.apply(userdataKind, userdataState, config).says().has(userdataOutputs)
	}
	r.Expect()
}

func TestRefusalPointsAtItsArgument(t *testing.T) {
	r := startRun(t)
	for field, argument := range map[string]string{"ready": "ready", "format": "body"} {
		r.On(checkRoute, Plain(400, "application/problem+json", fmt.Sprintf(`{"code":"invalid_request","fields":[%q]}`, field)))
		r.plan(userdataKind, nil, with(userdataConfig, object{"ready": list{"soon"}})).says(fmt.Sprintf("at AttributeName(%q)", argument))
	}
}

func TestChangedUserdataIsCheckedInThePlan(t *testing.T) {
	r := startRun(t)
	renewed := object{"id": "web/a", "rendered": unknown, "token": unknown}
	r.plan(userdataKind, userdataState, with(userdataConfig, object{"body": unknown})).says().has(renewed)
	r.plan(userdataKind, userdataState, with(userdataConfig, object{"body": nil})).says().has(object{"rendered": nil, "token": unknown})
	r.Expect()

	r.On(checkRoute, OK(`{"kind":"script","warnings":[{"code":"no_shebang","detail":"Taken for sh."}]}`))
	r.plan(userdataKind, userdataState, with(userdataConfig, object{"ready": list{"tcp:1", "tcp:2"}, "encoding": "gzip+base64"})).
		says("WARNING: Check the userdata: no_shebang\nTaken for sh.").replacing(false).has(renewed)
	r.Expect(checkRoute + "?encoding=gzip%2Bbase64&ready=tcp%3A1&ready=tcp%3A2&ready_timeout=10m true")

	r.On(checkRoute, Problem(400, "invalid_request"))
	r.plan(userdataKind, nil, with(userdataConfig, object{"handle": unknown})).says("ERROR: The userdata cannot be wrapped\nWhy. What to do.")

	r.On(checkRoute, checked)
	r.plan(userdataKind, userdataState, with(userdataConfig, object{"triggers": object{"image": "2"}})).replacing(false).has(renewed)
	for _, change := range []object{{"handle": "web/new"}, {"handle": unknown}, {"machine_id": "b"}, {"machine_id": nil, "group": true}} {
		r.plan(userdataKind, userdataState, with(userdataConfig, change)).replacing(true)
	}
}

func TestNewUserdataGetsANewRevisionFirst(t *testing.T) {
	r := startRun(t)
	r.On(checkRoute, checked)
	r.On(tokenRoute, token("own"))
	r.On(wrapRoute, OK(`{"kind":"script","userdata":"new"}`))
	for _, c := range []struct {
		owner     object
		route, id string
	}{
		{object{"machine_id": "a"}, "PUT /v1/handles/web/machines/a", "&id=a"},
		{object{"group": true}, "POST /v1/handles/web/reset", ""},
	} {
		r.On(c.route, token("t2"))
		made := r.apply(userdataKind, nil, with(c.owner, object{"handle": "web/abc", "body": "true"})).says().has(object{"rendered": "new", "token": "t2"})
		r.Expect(tokenRoute, fmt.Sprintf(`%s {"revision":%q}`, c.route, made.value["revision"]), wrapRoute+"?as=json"+c.id+" true")
	}

	r.apply(userdataKind, nil, with(userdataConfig, object{"handle": "web/earlier"})).says("another has its name").has(nil)
	r.Expect(tokenRoute)
}

func TestUserdataReadOnlyWarns(t *testing.T) {
	r := startRun(t)
	r.On(tokenRoute, token("t1"), token("t2"), lost)
	r.read(userdataKind, userdataState).says().has(userdataState)
	r.read(userdataKind, userdataState).says("WARNING: The userdata's token is no longer good").has(userdataState)
	r.read(userdataKind, userdataState).says().has(userdataState)
	r.read(userdataKind, with(userdataState, object{"handle": "web"})).says("no longer good")
}

func TestUserdataDeleteSparesANewerToken(t *testing.T) {
	r := startRun(t)
	r.On(forgetRoute, lost, OK(handleJSON("")))
	r.apply(userdataKind, userdataState, nil).says()
	r.Expect(forgetRoute + "?revision=r1")

	moved := with(userdataState, object{"revision": nil})
	r.On(tokenRoute, token("t1"), token("t2"))
	r.apply(userdataKind, moved, nil).says()
	r.Expect(tokenRoute+"?id=a", forgetRoute)
	r.apply(userdataKind, moved, nil).says()
	r.Expect(tokenRoute + "?id=a")

	r.apply(userdataKind, with(userdataState, object{"machine_id": nil, "group": true}), nil).says()
	r.Expect()
}

func (r *run) move(sourceKind string, triggers any) outcome {
	source := must(json.Marshal(object{"id": "1", "triggers_replace": object{"value": triggers, "type": "omitted"}}))
	answer := must(r.provider.MoveResourceState(r.t.Context(), &tfprotov6.MoveResourceStateRequest{
		SourceProviderAddress: "terraform.io/builtin/terraform", SourceTypeName: sourceKind,
		SourceState: &tfprotov6.RawState{JSON: source}, TargetTypeName: userdataKind,
	}))
	return r.outcome(r.schemas.ResourceSchemas[userdataKind], answer.TargetState, answer.Diagnostics)
}

func TestMoveFromTheModules(t *testing.T) {
	r := startRun(t)
	frozen := object{"revision": "x", "json": `{"token":"t1","endpoint":"e","signal_url":"s","curl_cli":"c","userdata":"#!/bin/sh\r\n\u003cé\n"}`}
	kept := with(userdataOutputs, object{"revision": nil, "rendered": "#!/bin/sh\r\n<é\n"})
	moved := r.move("terraform_data", frozen).says().value
	r.read(userdataKind, moved).says().has(moved)

	r.On(tokenRoute, token("t1"))
	r.plan(userdataKind, moved, with(userdataConfig, object{"body": unknown})).says().replacing(false).has(kept)
	adopted := r.apply(userdataKind, moved, userdataConfig).says().has(kept).value
	r.Expect()
	r.plan(userdataKind, adopted, with(userdataConfig, object{"body": unknown})).has(object{"rendered": unknown})

	r.plan(userdataKind, moved, with(userdataConfig, object{"handle": unknown})).says("Import that handle")
	r.On(tokenRoute, token("another machine's"))
	r.plan(userdataKind, moved, userdataConfig).says("ERROR: The userdata is not this machine's")

	for _, other := range []any{nil, "text", object{"json": `"a wait's data"`}} {
		r.move("terraform_data", other).says("holds no userdata")
	}
	r.move("null_resource", frozen).says("Unable to Move")
}

func TestImportedUserdataIsWrappedInThePlan(t *testing.T) {
	r := startRun(t)
	r.On(tokenRoute, token("t1"))
	r.On(checkRoute, checked)
	r.On(wrapRoute, OK(`{"kind":"script","userdata":"old"}`))
	imported := r.importState(userdataKind, "web/a").says().value
	r.plan(userdataKind, imported, userdataConfig).says().replacing(false).has(userdataState)
	r.importState(userdataKind, "web").says().has(object{"group": true, "machine_id": nil})

	r.On(tokenRoute, OK(`{"handle_id":"abc","token":null}`))
	r.importState(userdataKind, "web/b").says("no token to import")
	r.importState(userdataKind, "web/").says("NAME/MACHINE_ID")
}
