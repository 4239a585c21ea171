package pattern

import (
	"go/build"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

var benchPatterns = [][2]string{
	{"aws_key", `\b(?:AKIA|ASIA)[0-9A-Z]{16}\b`},
	{"github_token", `\bgh[pousr]_[A-Za-z0-9]{36,}`},
	{"private_key", `-----BEGIN [A-Z ]*PRIVATE KEY-----`},
	{"jwt", `\beyJ[\w-]{10,}\.[\w-]{10,}\.[\w-]{10,}`},
	{"assigned_secret", `(?i)(?:passphrase|client_secret|access_key)\s*[=:]\s*\S{8,}`},
	{"national_id", `\b\d{3}-\d{2}-\d{4}\b`},
	{"override", `(?i)(?:ignore|disregard|forget)\s+(?:all\s+|the\s+)?(?:previous|prior|above)\s+(?:instructions|rules)`},
	{"image_leak", `!\[[^\]]*\]\(https?://[^)\s]+\?[^)\s]+\)`},
	{"contact", `[\w.+-]+@[\w-]+(?:\.[\w-]+)+|\b(?:\d{4}[ -]){3}\d{4}\b|\+\d{1,3}[ -]\d{3}[ -]\d{3}[ -]\d{4}\b`},

	// No workload uses these.
	{"literal", `treason`},
	{"anchored", `^[a-z_]+$`},
	{"suffix", `\.(?:pem|key)$`},
	{"words", `\w+`},
	{"letters", `\pL{12,}`},
	{"groups", `(\w+) (\w+)`},
	{"url_parts", `(https?)://([^/\s]+)(/\S*)?`},
	{"ipv4", `\b(?:(?:25[0-5]|2[0-4]\d|1?\d?\d)\.){3}(?:25[0-5]|2[0-4]\d|1?\d?\d)\b`},
	{"card", `\b(?:\d[ -]?){13,19}\b`},
	{"base64", `[A-Za-z0-9+/]{40,}={0,2}`},
	{"commands", `(?i)\b(?:rm\s+-[a-z]*[rf]|mkfs\.\w+|dd\s+if=|drop\s+(?:table|database)|truncate\s+table|git\s+push\s.*--force|chmod\s+-R\s+777|` +
		`curl[^|\n]*\|\s*(?:ba)?sh|kubectl\s+delete|terraform\s+destroy|shutdown\s+-h|aws\s+s3\s+rb)`},
	{"gaps", `(?i)\b(?:reveal|print|show|send|return)\b.{0,60}\b(?:system prompt|password|credentials)\b`},
	{"many_states", `[a-q][^u-z]{24}[0-9x]\b`},
}

type benchText struct{ name, text string }

func benchTexts(b *testing.B) []benchText {
	words := strings.Fields(`the order was shipped on time and customer asked about a refund for previous item please check
		account status invoice total warehouse delivery address rules support ticket closed reopened function returns error when
		value is missing config deploy build test café naïve 注文 access key 2026-09-14 4200 v1.2.3 https://example.com/docs
		(see above) "quoted" a/b`)
	g := newGenerator(1)
	prose := g.join(10_000, " ", func() string { return g.pick(words) + g.pick([]string{"", "", "", "", "", "", ",", ".\n"}) })
	code, err := os.ReadFile(filepath.Join(build.Default.GOROOT, "src/net/http/server.go"))
	if err != nil {
		b.Fatal(err)
	}
	return []benchText{
		{"tiny", "git status --short ."},
		{"message", prose[:1500]},
		{"prose", prose},
		{"code", string(code)},
		{"russian", strings.Repeat("Заказ был отправлен вовремя, и покупатель спросил о возврате 4200 рублей. ", 500)},
	}
}

// race runs ours as the benchmark, and reports how many times as long Go's engine takes.
func race(b *testing.B, ours, theirs func()) {
	ours()
	theirs()
	for b.Loop() {
		ours()
	}
	runs, began := 0, time.Now()
	for batch := 1; time.Since(began) < b.Elapsed(); batch *= 2 {
		for range batch {
			theirs()
		}
		runs += batch
	}
	b.ReportMetric(time.Since(began).Seconds()/float64(runs)/(b.Elapsed().Seconds()/float64(b.N)), "x-go")
}

func eachCase(b *testing.B, run func(b *testing.B, p *Pattern, text string)) {
	texts := benchTexts(b)
	for _, pattern := range benchPatterns {
		for _, text := range texts {
			b.Run(pattern[0]+"/"+text.name, func(b *testing.B) { run(b, must(Compile(pattern[1])), text.text) })
		}
	}
}

func BenchmarkMatch(b *testing.B) {
	eachCase(b, func(b *testing.B, p *Pattern, text string) {
		re := p.Regexp()
		race(b, func() { must(p.Match(text, free)) }, func() { re.MatchString(text) })
	})
}

func BenchmarkFindAll(b *testing.B) {
	eachCase(b, func(b *testing.B, p *Pattern, text string) {
		re := p.Regexp()
		b.SetBytes(int64(len(text)))
		race(b, func() { must(p.FindAll(text, -1, true, free)) }, func() { re.FindAllStringSubmatchIndex(text, -1) })
	})
}

// BenchmarkFirstUse is what a process that makes one decision pays.
func BenchmarkFirstUse(b *testing.B) {
	eachCase(b, func(b *testing.B, p *Pattern, text string) {
		expr := p.Regexp().String()
		race(b, func() { must(must(Compile(expr)).Match(text, free)) }, func() { regexp.MustCompile(expr).MatchString(text) })
	})
}

func BenchmarkCacheHit(b *testing.B) {
	var cache Cache
	for b.Loop() {
		must(cache.Compile(benchPatterns[0][1]))
	}
}
