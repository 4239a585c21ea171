package terminal

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestEscape(t *testing.T) {
	for text, want := range map[string]string{
		"plain, naïve, 退款 🙂": "plain, naïve, 退款 🙂",
		"\x1b[2Jallow":       `\u001b[2Jallow`,
		"deny\rallow\n":      `deny\u000dallow\u000a`,
		"\u009b1m\x7f":       `\u009b1m\u007f`,
		"gpj.\u202eexe":      `gpj.\u202eexe`,
		"a\u200bb\u3164":     `a\u200bb\u3164`,
		"\U000E0041\uFE0F":   `\udb40\udc41\ufe0f`,
		"\x9b":               "\uFFFD",
	} {
		if got := Escape(text); got != want {
			t.Errorf("Escape(%q) = %q, want %q", text, got, want)
		}
	}
	if got := EscapeLines("a\r\nb"); got != "a\\u000d\nb" {
		t.Errorf("EscapeLines gave %q", got)
	}
}

func FuzzEscapeKeepsJSON(f *testing.F) {
	f.Add("\\\u202e\U000E0041\x7f\"")
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) {
			return
		}
		encoded, _ := json.Marshal(text)
		escaped, decoded := Escape(string(encoded)), ""
		if err := json.Unmarshal([]byte(escaped), &decoded); err != nil || decoded != text || strings.ContainsFunc(escaped, hidden) {
			t.Errorf("%q became %s (%v)", text, escaped, err)
		}
	})
}

func TestShorten(t *testing.T) {
	if whole, cut := Shorten("退款", 2), Shorten("退款单", 2); whole != "退款" || cut != "退款…" {
		t.Errorf("got %q and %q", whole, cut)
	}
}

func TestABufferIsNoTerminal(t *testing.T) {
	if Is(&bytes.Buffer{}) {
		t.Error("a buffer was taken for a terminal")
	}
}
