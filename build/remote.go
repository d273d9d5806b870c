package build

import (
	"cmp"
	"context"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/cudabuild/cudabuild/build/internal/problem"
	"github.com/cudabuild/cudabuild/graph"
	"github.com/cudabuild/cudabuild/internal/process"
)

const kindRemoteCache problem.Kind = "remote-cache"

const (
	remoteVariable   = "CUDABUILD_REMOTE_CACHE"
	userVariable     = remoteVariable + "_USER"
	passwordVariable = remoteVariable + "_PASSWORD"
	tokenVariable    = remoteVariable + "_TOKEN"
	modeVariable     = remoteVariable + "_MODE"
	caVariable       = remoteVariable + "_CA"
	timeoutVariable  = remoteVariable + "_TIMEOUT"
)

// remoteCache is a session's side of the remote cache.
type remoteCache struct {
	env    []string           // the whole environment, with the credentials
	server *graph.RemoteCache // of the running build; under Watch it serves all, so that none waits for the uploads of the last
}

// withoutCredentials returns the environment for all but the remote cache: for tools, tests and ${env.X}.
func withoutCredentials(env []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		return slices.ContainsFunc([]string{remoteVariable, userVariable, passwordVariable, tokenVariable}, func(name string) bool {
			return process.Defines(entry, name)
		})
	})
}

// getenv drops the line end that a secret from a file often has.
func (r *remoteCache) getenv(name string) string {
	value, _ := process.LookupEnv(r.env, name)
	return strings.Trim(value, "\r\n")
}

// openRemote returns nil if there is none to use.
func (s *session) openRemote(ctx context.Context) (*graph.RemoteCache, error) {
	if s.options.Offline || s.remote.getenv(remoteVariable) == "" {
		return nil, nil
	}
	o, err := s.remote.options()
	if err != nil {
		return nil, err
	}
	o.Warn = func(err error) { s.emit(Event{Problem: remoteWarning(o.URL, err)}) }
	return graph.NewRemoteCache(ctx, o), nil
}

func remoteWarning(address *url.URL, err error) *Problem {
	return &Problem{
		Kind: kindRemoteCache, Severity: SeverityWarning,
		Cause: fmt.Sprintf("the remote cache at %s has a fault, which only costs time: %v", address, err),
		Fix:   fmt.Sprintf("check the server and the %s variables; %s=read-only stops uploads, and --offline all requests", remoteVariable, modeVariable),
	}
}

// options never quotes a variable in its errors, since any may hold a secret by mistake.
func (r *remoteCache) options() (o graph.RemoteCacheOptions, err error) {
	if o.URL, err = parseRemoteURL(strings.TrimSpace(r.getenv(remoteVariable))); err != nil {
		return o, err
	}
	if o.Authorization, err = r.authorization(o.URL.User); err != nil {
		return o, err
	}
	o.URL.User = nil
	mode := r.getenv(modeVariable)
	if o.ReadOnly = mode == "read-only"; !o.ReadOnly && mode != "" && mode != "read-write" {
		return o, usage(modeVariable+" names no mode", "set it to read-only or read-write")
	}
	if text := r.getenv(timeoutVariable); text != "" {
		if o.Timeout, err = time.ParseDuration(text); err != nil || o.Timeout <= 0 || o.Timeout > time.Hour {
			return o, usage(timeoutVariable+" is no time between zero and an hour", "write it like 500ms or 30s")
		}
	}
	if path := r.getenv(caVariable); path != "" {
		o.Roots = x509.NewCertPool()
		if text, err := os.ReadFile(path); err != nil || !o.Roots.AppendCertsFromPEM(text) {
			return o, usage(caVariable+" names no readable file of certificates", "give the path of the authority's certificate, in PEM format")
		}
	}
	return o, nil
}

func parseRemoteURL(text string) (*url.URL, error) {
	const example = "write it like https://cache.example.com/project"
	address, err := url.Parse(text)
	switch {
	case !strings.HasPrefix(strings.ToLower(text), "http://") && !strings.HasPrefix(strings.ToLower(text), "https://"):
		return nil, usage(remoteVariable+" does not start with http:// or https://", example)
	// A password with one of these would be taken for a host and a path.
	case err != nil || strings.ContainsAny(text, "?#") || strings.Contains(address.EscapedPath(), "@"):
		return nil, usage(remoteVariable+" is not a URL of a host, a port and a path",
			fmt.Sprintf("%s; percent-encode a password in it, or use %s", example, passwordVariable))
	case address.Hostname() == "":
		return nil, usage(remoteVariable+" names no host", example)
	}
	if _, err := strconv.ParseUint(cmp.Or(address.Port(), "0"), 10, 16); err != nil {
		return nil, usage(remoteVariable+" has a port above 65535", example)
	}
	address.Path = cmp.Or(address.Path, "/")
	return address, nil
}

func (r *remoteCache) authorization(inURL *url.Userinfo) (string, error) {
	password, _ := inURL.Password()
	user, password := cmp.Or(r.getenv(userVariable), inURL.Username()), cmp.Or(r.getenv(passwordVariable), password)
	token := strings.TrimSpace(r.getenv(tokenVariable))
	switch {
	case token != "" && user+password != "":
		return "", usage("the remote cache has both a token and a user or password", "unset "+tokenVariable+", or the others")
	case strings.ContainsFunc(token, unicode.IsControl):
		return "", usage(tokenVariable+" holds a control character", "set it to the token alone, on one line")
	case token != "":
		return "Bearer " + token, nil
	case user == "" && password != "":
		return "", usage("the remote cache has a password but no user", "set "+userVariable)
	case user != "":
		return "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password)), nil
	}
	return "", nil
}
func (d *doctor) examineRemote(ctx context.Context, s *session) {
	const topic = "remote cache"
	if s.remote.getenv(remoteVariable) == "" {
		return
	}
	o, err := s.remote.options()
	if err != nil {
		d.add(topic, "", err)
		return
	}
	text := fmt.Sprintf("%s, %s", o.URL, cmp.Or(s.remote.getenv(modeVariable), "read-write"))
	if o.Authorization != "" {
		text += ", with credentials"
	}
	if s.options.Offline {
		d.add(topic, text+"; not asked under --offline", nil)
		return
	}
	remote := graph.NewRemoteCache(ctx, o)
	defer remote.Close()
	if err = remote.Check(ctx); err != nil {
		err = remoteWarning(o.URL, err)
	}
	d.add(topic, text, err)
}
