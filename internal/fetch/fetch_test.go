package fetch_test

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"acsd/internal/fetch"
	"acsd/internal/fetch/fetchtest"
	"acsd/internal/source"
)

func TestGuard(t *testing.T) {
	allowed := strings.Fields(`https://example.com/m.yaml HTTPS://Example.com:8443/m?x=1 https://10.1.2.3/ https://192.168.0.1/
		https://[fd12::1]/ https://[::ffff:10.0.0.1]/ https://policies/ https://1password.example./ https://0xcafe.dev/ https://1.cafe/`)
	refused := strings.Fields(`http://example.com/ file:///m.yaml ftp://example.com/ https:///m https:m //example.com/ https://u:p@example.com/
		https://example.com/#f https://127.0.0.1/ https://127.9.9.9:8443/ https://169.254.169.254/ https://0.0.0.0/ https://255.255.255.255/
		https://[::1]/ https://[::]/ https://[fe80::1%25eth0]/ https://[::ffff:169.254.169.254]/ https://[::ffff:7f00:1]/ https://[::169.254.169.254]/
		https://[::7f00:1%25lo]/ https://[64:ff9b::a9fe:a9fe]/ https://[fd00:ec2::254]/ https://2130706433/ https://0x7f.1/ https://0X7F000001/
		https://0177.0.0.1/ https://127.1/ https://127.0.0.1./ https://１２７.０.０.１/ https://127。0。0。1/`)
	for _, address := range allowed {
		if _, err := fetch.NewReference(address, nil); err != nil {
			t.Errorf("%s %v", address, err)
		}
	}
	for _, address := range refused {
		if _, err := fetch.NewReference(address, nil); err == nil {
			t.Errorf("%s is allowed", address)
		}
	}
}

func TestReadPinned(t *testing.T) {
	const url = "url: https://example.com/a, "
	for text, want := range map[string]string{
		url + "sha256: " + fetchtest.Pin("a"):                                  "",
		url + "sha256: " + strings.ToUpper(fetchtest.Pin("a")):                 "",
		url + "integrity: sha256-ypeBEsobvcr6wjGzmiPcTaeG7/gUfE5yuYB3ha/uSLs=": "",
		url + "integrity: sha512-ypeBEsobvcr6wjGzmiPcTaeG7/gUfE5yuYB3ha/uSLs=": "must be sha256-",
		url + "sha256: " + fetchtest.Pin("a") + ", integrity: x":               "keep one",
		url + "sha256: ''":  "64 hexadecimal",
		url + "sha265: abc": `did you mean "sha256"`,
		url:                 "needs a pin",
		"url: http://example.com/a, sha256: " + fetchtest.Pin("a"): "https://",
	} {
		node, _ := source.Decode("m.yaml", "m.yaml", []byte("{"+text+"}"))
		reference, err := fetch.ReadPinned(node)
		if err == nil {
			err = reference.Verify([]byte("a"))
		}
		expect(t, text, err, want)
	}
}

func expect(t *testing.T, name string, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) || strings.Contains(fmt.Sprint(err), "SECRET") {
		t.Errorf("%s: got %v, want %q", name, err, want)
	}
}

func documents(w http.ResponseWriter, r *http.Request) {
	hops, _ := strconv.Atoi(r.FormValue("hops"))
	switch {
	case r.Header.Get("Cookie") != "" || r.Header.Get("Authorization") != "" || r.Referer() != "":
		w.WriteHeader(http.StatusBadRequest)
	case hops > 0:
		w.Header().Set("Set-Cookie", "session=1")
		http.Redirect(w, r, "?hops="+strconv.Itoa(hops-1), http.StatusFound)
	case r.FormValue("to") != "":
		http.Redirect(w, r, r.FormValue("to"), http.StatusTemporaryRedirect)
	case r.URL.Path == "/large":
		_, _ = io.WriteString(w, strings.Repeat("x", 101))
	case r.URL.Path == "/compressed":
		w.Header().Set("Content-Encoding", "gzip")
		zipped := gzip.NewWriter(w)
		_, _ = zipped.Write(make([]byte, 10_000))
		_ = zipped.Close()
	case r.URL.Path == "/missing":
		http.Error(w, "SECRET", http.StatusNotFound)
	default:
		_, _ = io.WriteString(w, "content")
	}
}

func TestGet(t *testing.T) {
	client := fetchtest.Serve(t, documents)
	for path, want := range map[string]string{
		"/":                         "",
		"/?hops=5":                  "",
		"/?to=https://example.org/": "",
		"/?hops=6":                  "more than 5 times",
		"/?to=http://example.com/":  "must be an https:// URL",
		"/?to=https://127.0.0.1/":   "loopback",
		"/large":                    "over the limit of 100 bytes",
		"/compressed":               "over the limit of 100 bytes",
		"/missing?signature=SECRET": "https://example.com/missing: the server answered 404 Not Found",
	} {
		reference, _ := fetch.NewReference("https://example.com"+path, nil)
		reference.Pin, _ = fetch.ParsePin(fetchtest.Pin("content"))
		content, err := client.Get(t.Context(), reference, 100)
		if expect(t, path, err, want); err == nil && string(content) != "content" {
			t.Errorf("%s: got %q", path, content)
		}
	}
	reference, _ := fetch.NewReference("https://example.com/", nil)
	reference.Pin, _ = fetch.ParsePin(fetchtest.Pin("other"))
	_, err := client.Get(t.Context(), reference, 100)
	expect(t, "wrong pin", err, "its SHA-256 is "+fetchtest.Pin("content"))
}

func TestDoNamesFailuresWithoutQuotingThem(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/slow" {
			<-r.Context().Done()
			return
		}
		connection, _, _ := http.NewResponseController(w).Hijack()
		_, _ = io.WriteString(connection, "SECRET\r\n\r\n")
		_ = connection.Close()
	}))
	defer server.Close()
	untrusted := httptest.NewTLSServer(http.NotFoundHandler())
	defer untrusted.Close()
	do := func(address string, timeout time.Duration) error {
		ctx, cancel := context.WithTimeout(t.Context(), timeout)
		defer cancel()
		request, _ := http.NewRequestWithContext(ctx, http.MethodGet, address+"?key=SECRET", nil)
		_, err := fetch.Client{}.Do(request, 100)
		return err
	}
	expect(t, "garbage", do(server.URL, time.Minute), "does not speak this protocol")
	expect(t, "untrusted", do(untrusted.URL, time.Minute), "certificate is not trusted")
	if err := do(server.URL+"/slow", 20*time.Millisecond); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("slow: got %v", err)
	}
}
