// Package httpcache sends requests to an HTTP service, proxy or CDN, and tells
// its hits from its misses. It never retries, redirects or decompresses.
package httpcache

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Request describes what is sent for a key. Its URL, headers and body may hold
// {key} and {gen}, and have passed the checks of this package.
type Request struct {
	URL, Method string
	Headers     []string
	Body        string
	// PathKeys says that the keys are a log's paths. Where {key} is the URL's
	// whole path, they are then sent as they were logged.
	PathKeys bool
}

// Is reports whether text is meant as an HTTP URL.
func Is(text string) bool {
	return strings.HasPrefix(text, "http://") || strings.HasPrefix(text, "https://")
}

// HasKey reports whether requests differ by key.
func (r Request) HasKey() bool { return r.has(keyMark) }

// HasGen reports whether requests differ by generation.
func (r Request) HasGen() bool { return r.has(genMark) }

func (r Request) has(mark string) bool {
	return strings.Contains(r.URL+"\n"+strings.Join(r.Headers, "\n")+"\n"+r.Body, mark)
}

// Header returns the value of a header that was given, if one was.
func (r Request) Header(name string) (string, bool) {
	for _, line := range r.Headers {
		if h := splitHeader(line); strings.EqualFold(h.name, name) {
			return h.value, true
		}
	}
	return "", false
}

var (
	urlParts  = regexp.MustCompile(`(?s)^(https?://[^/?#]*?)((?:[/?#]|\{key}(?:\?|$)).*)?$`)
	otherMark = regexp.MustCompile(`\{\w+}`)
	token     = regexp.MustCompile("^[\\w!#$%&'*+.^`|~-]+$")
)

// CheckURL reports what is wrong with a URL, without repeating any secret in it.
func CheckURL(text string) error {
	_, _, err := splitURL(text)
	return err
}

// splitURL returns the server, and the template of the path and query.
func splitURL(text string) (*url.URL, string, error) {
	parts := urlParts.FindStringSubmatch(text)
	if parts == nil {
		return nil, "", errors.New("must begin http:// or https://")
	}
	server, err := url.Parse(parts[1])
	other := otherMark.FindString(marks.ReplaceAllString(parts[2], ""))
	switch {
	case marks.MatchString(parts[1]):
		return nil, "", errors.New("{key} and {gen} cannot be in the host, which is resolved once; put them after a /")
	case err != nil || server.Hostname() == "":
		return nil, "", errors.New("must be http(s)://[USER:PASSWORD@]HOST[:PORT]/PATH, with any of / ? # % in the password percent-encoded")
	case strings.Contains(parts[2], "#"):
		return nil, "", errors.New("what follows # is never sent; remove it, or write it as %23")
	case other != "":
		return nil, "", fmt.Errorf("%s is not a placeholder; those are {key} and {gen}", other)
	}
	return server, "/" + strings.TrimPrefix(parts[2], "/"), nil
}

type header struct{ name, value string }

func splitHeader(line string) header {
	name, value, _ := strings.Cut(line, ":")
	return header{strings.TrimSpace(name), strings.TrimSpace(value)}
}

// CheckHeader reports what is wrong with a line such as "Accept: text/html".
func CheckHeader(line string) error {
	h := splitHeader(line)
	switch name := strings.ToLower(h.name); {
	case !strings.Contains(line, ":") || !token.MatchString(name):
		return errors.New("must be 'Name: value', in quotes")
	case strings.ContainsFunc(h.value, func(r rune) bool { return r < ' ' && r != '\t' || r == 0x7f }):
		return errors.New("must be one line, with no control characters")
	case name == "content-length" || name == "transfer-encoding":
		return errors.New("is worked out from --body; leave it out")
	case name == "host" && (marks.MatchString(h.value) || h.value == ""):
		return errors.New("must name one host, with no {key} or {gen}, since it is also the TLS name")
	}
	return nil
}

// CheckToken reports what is wrong with a method, or the name of a header.
func CheckToken(text string) error {
	if !token.MatchString(text) {
		return errors.New("must be one word, with no colon")
	}
	return nil
}

// A message is a Request, ready to be filled in.
type message struct {
	server       *url.URL
	method, host string
	uri, body    template
	fields       []field
	hasBody      bool
	// closes is set if the user asks for a new connection each time.
	closes bool
}

type field struct {
	name  string
	value template
}

func newMessage(r Request) (*message, error) {
	server, uri, err := splitURL(r.URL)
	if err != nil {
		return nil, err
	}
	host, _ := r.Header("Host")
	connection, _ := r.Header("Connection")
	m := &message{
		server: server, method: strings.ToUpper(r.Method), host: cmp.Or(host, server.Host),
		uri: parseURI(uri, r.PathKeys), closes: strings.EqualFold(connection, "close"),
	}
	m.hasBody = r.Body != "" || slices.Contains([]string{"POST", "PUT", "PATCH"}, m.method)
	for _, line := range r.Headers {
		if h := splitHeader(line); !strings.EqualFold(h.name, "Host") {
			m.add(h)
		}
	}
	unlessGiven := func(name, value string) string {
		if given, ok := r.Header(name); ok {
			return given
		}
		m.add(header{name, value})
		return value
	}
	unlessGiven("User-Agent", "cacheload")
	if login := server.User; login != nil {
		password, _ := login.Password()
		unlessGiven("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(login.Username()+":"+password)))
	}
	if r.Body != "" {
		m.body = parseTemplate(r.Body, bodyEscape(unlessGiven("Content-Type", contentType(r.Body))))
	}
	return m, nil
}

func (m *message) add(h header) {
	m.fields = append(m.fields, field{h.name, parseTemplate(h.value, always(inHeader))})
}

// tlsName is the name that the server's certificate must have.
func (m *message) tlsName() string {
	if name, _, err := net.SplitHostPort(m.host); err == nil {
		return name
	}
	return strings.Trim(m.host, "[]")
}

func parseURI(uri string, pathKeys bool) template {
	path, query, hasQuery := strings.Cut(uri, "?")
	wholePath := pathKeys && path == "/"+keyMark
	if wholePath {
		uri = path + query // the key's escape joins them
	}
	t := parseTemplate(uri, func(before string) escape {
		if wholePath && before == "/" {
			return asPath(hasQuery)
		}
		return inSegment
	})
	for i := range t {
		t[i].text = string(asURL(nil, t[i].text))
	}
	return t
}

// contentType is for a body that was given none. As with curl, the last resort is a form.
func contentType(body string) string {
	switch start := strings.TrimSpace(marks.ReplaceAllString(body, "0")) + " "; start[0] {
	case '{', '[':
		return "application/json"
	case '<':
		return "application/xml"
	}
	return "application/x-www-form-urlencoded"
}

func bodyEscape(contentType string) func(string) escape {
	switch t := strings.ToLower(contentType); {
	case strings.Contains(t, "json"), strings.Contains(t, "graphql"):
		return inJSON
	case strings.Contains(t, "xml"):
		return always(inXML)
	case strings.Contains(t, "urlencoded"):
		return always(inQuery)
	case strings.Contains(t, "multipart"):
		return always(inHeader)
	}
	return always(asText)
}
