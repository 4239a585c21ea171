package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"acsd/internal/fetch"
	"acsd/internal/source"
)

// RemoteSettings are the flags for a policy root at a URL.
type RemoteSettings struct {
	PoliciesKey      string        `placeholder:"FILE" help:"Public key, in PEM, that a root at a URL must be signed with."`
	PoliciesSHA256   string        `name:"policies-sha256" env:"ACSD_POLICIES_SHA256" placeholder:"HEX" help:"Digest that the file at the URL must have."`
	PoliciesUnsigned bool          `help:"Accept a root at a URL with neither a signature nor a digest."`
	PoliciesPoll     time.Duration `default:"30s" help:"How often to ask the URL for changes."`
	PoliciesMaxAge   time.Duration `default:"0s" help:"Deny everything once the URL has not answered for this long; 0 means never."`
}

const (
	downloadTimeout = time.Minute
	longestBackoff  = 5 * time.Minute
)

// remote follows a root at a URL: an archive, or a single manifest.
type remote struct {
	LiveConfig
	reference fetch.Reference
	verifier  *verifier // nil if there is no key
	etag      string
	content   []byte
	sound     bool // content loaded; if not, it is tried again, since one of its own URLs may have failed
	confirmed atomic.Pointer[time.Time]
}

func newRemote(config LiveConfig) (follower, error) {
	u, err := url.Parse(config.Root)
	if err != nil || u.Scheme != "https" {
		return nil, errors.New("a policy root at a URL must be at a valid https URL")
	}
	r, settings := &remote{LiveConfig: config, reference: fetch.Reference{URL: u}}, config.Remote
	if !source.IsArchive(u.Path) {
		if r.reference, err = fetch.NewReference(config.Root, nil); err != nil {
			return nil, fmt.Errorf("the manifest's URL %w", err)
		}
	}
	switch {
	case settings.PoliciesPoll <= 0:
		return nil, errors.New("--policies-poll must be above zero")
	case settings.PoliciesKey != "" && !source.IsArchive(u.Path):
		return nil, errors.New("only a .tar.gz can be signed; pin a single manifest with --policies-sha256")
	case settings.PoliciesKey != "":
		if r.verifier, err = newVerifier(settings.PoliciesKey); err != nil {
			return nil, err
		}
	case settings.PoliciesSHA256 == "" && !settings.PoliciesUnsigned:
		return nil, errors.New("a policy root at a URL needs --policies-key or --policies-sha256, or else --policies-unsigned")
	}
	if settings.PoliciesSHA256 != "" {
		if r.reference.Pin, err = fetch.ParsePin(settings.PoliciesSHA256); err != nil {
			return nil, fmt.Errorf("--policies-sha256 %w", err)
		}
	}
	return r, nil
}

func (r *remote) age() time.Duration { return time.Since(*r.confirmed.Load()) }

// load returns nil if the root is as it was. What cannot be fetched or trusted is an [unreachable].
func (r *remote) load(ctx context.Context) (*Revision, error) {
	content, etag, err := r.download(ctx)
	if err != nil {
		return nil, unreachable{err}
	}
	var revision *Revision
	if !r.sound || !bytes.Equal(content, r.content) {
		if revision, err = r.build(ctx, content); errors.As(err, new(unreachable)) {
			return nil, err
		}
		r.sound = err == nil && revision.Err() == nil
	}
	r.content, r.etag = content, etag
	r.confirmed.Store(new(time.Now()))
	return revision, err
}

func (r *remote) build(ctx context.Context, content []byte) (*Revision, error) {
	if !source.IsArchive(r.reference.URL.Path) {
		revision, _ := LoadURL(ctx, r.reference, r.Options) // its problems are kept with its manifest
		revision.Manifests[DefaultName].Loaded = time.Now()
		return revision, nil
	}
	files, err := r.unpack(content)
	if err != nil {
		return nil, unreachable{err}
	}
	if err := liftManifest(files); err != nil {
		return nil, err
	}
	return root{files: files}.build(ctx, r.Options, nil)
}

// unreachable is a failure of the source rather than of the policy, so the last good revision goes on serving.
type unreachable struct{ error }

func (r *remote) download(ctx context.Context) (content []byte, etag string, err error) {
	if !source.IsArchive(r.reference.URL.Path) {
		content, err = r.Options.Client.Get(ctx, r.reference, fetch.MaxTextBytes)
		return content, "", err
	}
	if content, etag, err = r.downloadArchive(ctx); err != nil {
		err = fmt.Errorf("cannot fetch %s: %w", fetch.Display(r.reference.URL), err)
	}
	return content, etag, err
}

func (r *remote) downloadArchive(ctx context.Context) (content []byte, etag string, err error) {
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, r.reference.URL.String(), nil)
	if err != nil {
		return nil, "", errors.New("the URL is not valid") // err would quote it, secrets and all
	}
	if user := r.reference.URL.User; user != nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	request.Header.Set("Accept-Encoding", "identity") // or the client would unzip what a server calls gzip
	if r.etag != "" {
		request.Header.Set("If-None-Match", r.etag)
	}
	response, err := r.Options.Client.Do(request, source.MaxFileBytes)
	if err != nil {
		return nil, "", err
	}
	if response.Status == http.StatusNotModified && r.etag != "" {
		return r.content, r.etag, nil
	}
	return response.Body, response.Header.Get("ETag"), response.Err()
}

func (r *remote) unpack(archive []byte) (*source.Tree, error) {
	if err := r.reference.Verify(archive); err != nil {
		return nil, err
	}
	files, err := source.Unpack(fetch.Display(r.reference.URL), archive)
	if err == nil && r.verifier != nil {
		err = r.verifier.verify(files)
	}
	return files, err
}

func (r *remote) follow(ctx context.Context, l *Live) {
	wait, suspended := r.Remote.PoliciesPoll, false
	for {
		next := wait - time.Duration(rand.Int64N(int64(wait)/10+1)) //nolint:gosec // only spreads a fleet's requests
		attempt, cancel := ctx, context.CancelFunc(func() {})
		if limit := r.Remote.PoliciesMaxAge; limit > 0 && !suspended {
			// Ask again before the limit, and let no slow answer outlast it.
			next = min(next, max((limit-r.age())/2, limit/20))
			attempt, cancel = context.WithTimeout(ctx, limit-r.age())
		}
		select {
		case <-attempt.Done():
		case <-l.hangup:
		case <-time.After(next):
		}
		revision, err := r.load(attempt)
		cancel()
		if ctx.Err() != nil {
			return
		}
		if _, failed := errors.AsType[unreachable](err); !failed {
			if wait, suspended = r.Remote.PoliciesPoll, false; revision != nil || err != nil {
				l.take(revision, err)
			}
			continue
		}
		r.Log.Error("keeping the last good revision", zap.Error(err), zap.Duration("age", r.age()))
		l.reloaded(false)
		wait = min(2*wait, max(longestBackoff, r.Remote.PoliciesPoll))
		if limit := r.Remote.PoliciesMaxAge; limit > 0 && r.age() >= limit && !suspended {
			l.suspend(fmt.Errorf("the policy source has not answered within --policies-max-age: %w", err))
			suspended, r.sound = true, false
		}
		if suspended {
			wait = r.Remote.PoliciesPoll // everything denies, so do not be slow to recover
		}
	}
}
