package provider

import (
	"encoding/pem"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/types"
)

func fileWith(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// variables are named without WAITCOND_ where they have it.
type variables map[string]string

func (v variables) get(name string) string { return v[strings.TrimPrefix(name, "WAITCOND_")] }

func TestKeysAsPeopleSaveThem(t *testing.T) {
	for _, content := range []string{"key", "\ufeffkey\r\n", " key\n\n", "\xff\xfek\x00e\x00y\x00\r\x00\n\x00"} {
		if key, err := (providerModel{}).readKey(variables{"API_KEY_FILE": fileWith(t, content)}.get); key != "key" {
			t.Errorf("%q gives %q, %v", content, key, err)
		}
	}
	model := providerModel{APIKeyFile: types.StringValue(fileWith(t, "the block's"))}
	if key, err := model.readKey(variables{"API_KEY": "the environment's"}.get); key != "the block's" {
		t.Errorf("the key is %q, %v", key, err)
	}
}

func TestMistakesInTheSetup(t *testing.T) {
	const url, key = "https://127.0.0.1", "hunter2"
	for says, env := range map[string]variables{
		"Set WAITCOND_URL":                     {"API_KEY": key},
		"WAITCOND_URL must be an address":      {"URL": key, "API_KEY": key},
		"to a write key":                       {"URL": url},
		"not both":                             {"URL": url, "API_KEY": key, "API_KEY_FILE": "file"},
		"WAITCOND_API_KEY_FILE cannot be read": {"URL": url, "API_KEY_FILE": key},
		"must be one line":                     {"URL": url, "API_KEY_FILE": fileWith(t, key+"\nmore")},
		"WAITCOND_RETRY_SECONDS must be":       {"URL": url, "API_KEY": key, "RETRY_SECONDS": "5m"},
		"CURL_CA_BUNDLE holds no certificate":  {"URL": url, "API_KEY": key, "CURL_CA_BUNDLE": fileWith(t, "text")},
	} {
		_, err := providerModel{}.connect(env.get, "")
		if err == nil || !strings.Contains(err.Error(), says) || strings.Contains(err.Error(), key) {
			t.Errorf("the error is %v, and not %q", err, says)
		}
	}
}

func TestEachWayToNameAPrivateAuthority(t *testing.T) {
	server := httptest.NewTLSServer(verdict("pending", "", ""))
	defer server.Close()
	certificate := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	file := fileWith(t, "\ufeff"+strings.ReplaceAll(certificate, "\n", "\r\n"))
	for _, way := range []string{"ca_file", "NODE_EXTRA_CA_CERTS", "CURL_CA_BUNDLE"} {
		env := variables{"URL": server.URL, "API_KEY": "key", way: file}
		client := must(providerModel{CAFile: types.StringValue(env["ca_file"])}.connect(env.get, ""))
		if _, err := client.GetVerdict(t.Context(), "web", false); err != nil {
			t.Errorf("%s: %v", way, err)
		}
	}
}
