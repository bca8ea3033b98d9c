package console_test

import (
	"bytes"
	"io"
	"maps"
	"mime/multipart"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/net/html"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

// browser is an HTTP client with cookies and no JavaScript. It follows redirects.
type browser struct {
	t         *testing.T
	serverURL string
	client    *http.Client
	header    http.Header // added to every request
}

func newBrowser(t *testing.T, server *foyertest.Server) browser {
	jar, err := cookiejar.New(nil)
	require.NoError(t, err)
	transport := new(http.Transport)
	t.Cleanup(transport.CloseIdleConnections)
	return browser{t, server.URL, &http.Client{Jar: jar, Transport: transport, Timeout: foyertest.DefaultTimeout}, http.Header{}}
}

// signIn returns a browser with a console session of key.
func signIn(t *testing.T, server *foyertest.Server, key string) browser {
	t.Helper()
	b := newBrowser(t, server)
	overview := b.trySignIn(key)
	require.Equal(t, "/admin/", overview.location, overview.getText())
	return b
}

func (b browser) trySignIn(key string) document {
	b.t.Helper()
	return b.post("/admin/sign-in", url.Values{"key": {key}})
}

// withHeader returns a browser that shares b's cookies, and sends alternating header names and values.
func (b browser) withHeader(namesAndValues ...string) browser {
	b.header = b.header.Clone()
	for pair := range slices.Chunk(namesAndValues, 2) {
		b.header.Set(pair[0], pair[1])
	}
	return b
}

// withoutRedirects returns a browser that shares b's cookies, and does not follow redirects.
func (b browser) withoutRedirects() browser {
	client := *b.client
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	b.client = &client
	return b
}

func (b browser) get(location string) document {
	b.t.Helper()
	return b.send(http.MethodGet, location, nil)
}

func (b browser) post(location string, values url.Values) document {
	b.t.Helper()
	return b.withHeader("Content-Type", "application/x-www-form-urlencoded").send(http.MethodPost, location, strings.NewReader(values.Encode()))
}

func (b browser) send(method, location string, body io.Reader) document {
	b.t.Helper()
	request, err := http.NewRequest(method, b.serverURL+location, body)
	require.NoError(b.t, err)
	request.Header, request.Host = b.header.Clone(), b.header.Get("Host")
	response, err := b.client.Do(request)
	require.NoError(b.t, err)
	defer response.Body.Close()
	source, err := io.ReadAll(response.Body)
	require.NoError(b.t, err)
	root, err := html.Parse(bytes.NewReader(source))
	require.NoError(b.t, err)
	return document{b, response.StatusCode, response.Header, response.Request.URL.RequestURI(), string(source), root}
}

// document is a response.
type document struct {
	browser  browser
	status   int
	header   http.Header
	location string // the path and query, after redirects
	source   string
	root     *html.Node
}

// getText returns the document's text, with white space collapsed.
func (d document) getText() string { return getText(d.root) }

// followLink opens the first link whose text is label.
func (d document) followLink(label string) document {
	d.browser.t.Helper()
	return d.browser.get(getAttribute(d.findElement("a", label), "href"))
}

// findForm returns the first POST form that has a button whose text is label, with its initial values.
func (d document) findForm(label string) form {
	d.browser.t.Helper()
	element := d.findElement("button", label)
	for element.Data != "form" {
		element = element.Parent
	}
	f := form{d.browser, getAttribute(element, "action"), url.Values{}}
	for node := range element.Descendants() {
		name := getAttribute(node, "name")
		switch inputType := getAttribute(node, "type"); {
		case node.Data == "option" && hasAttribute(node, "selected"):
			f.values.Set(getAttribute(node.Parent, "name"), getAttribute(node, "value"))
		case node.Data == "textarea" && node.FirstChild != nil:
			f.values.Set(name, node.FirstChild.Data)
		case node.Data != "input" || inputType == "file" || inputType == "checkbox" && !hasAttribute(node, "checked"):
		case inputType == "checkbox" && !hasAttribute(node, "value"):
			f.values.Add(name, "on")
		default:
			f.values.Add(name, getAttribute(node, "value"))
		}
	}
	return f
}

func (d document) findElement(tag, text string) *html.Node {
	d.browser.t.Helper()
	for node := range d.root.Descendants() {
		if node.Type == html.ElementNode && node.Data == tag && getText(node) == text {
			return node
		}
	}
	require.FailNow(d.browser.t, "element not found", "<%s> with text %q in: %s", tag, text, d.getText())
	return nil
}

type form struct {
	browser browser
	action  string
	values  url.Values
}

// withValues returns f with alternating field names and values.
func (f form) withValues(namesAndValues ...string) form {
	f.values = maps.Clone(f.values)
	for pair := range slices.Chunk(namesAndValues, 2) {
		f.values.Set(pair[0], pair[1])
	}
	return f
}

func (f form) submit() document {
	f.browser.t.Helper()
	return f.browser.post(f.action, f.values)
}

// upload submits f as a multipart form, with a file in the field with fieldName.
func (f form) upload(fieldName, fileName string, content []byte) document {
	t := f.browser.t
	t.Helper()
	var body bytes.Buffer
	writer := multipart.NewWriter(&body)
	for name := range f.values {
		require.NoError(t, writer.WriteField(name, f.values.Get(name)))
	}
	file, err := writer.CreateFormFile(fieldName, fileName)
	require.NoError(t, err)
	_, _ = file.Write(content)
	require.NoError(t, writer.Close())
	return f.browser.withHeader("Content-Type", writer.FormDataContentType()).send(http.MethodPost, f.action, &body)
}

func getText(element *html.Node) string {
	var words []string
	for node := range element.Descendants() {
		if node.Type == html.TextNode {
			words = append(words, strings.Fields(node.Data)...)
		}
	}
	return strings.Join(words, " ")
}

func hasAttribute(node *html.Node, name string) bool {
	return slices.ContainsFunc(node.Attr, func(attribute html.Attribute) bool { return attribute.Key == name })
}

func getAttribute(node *html.Node, name string) string {
	for _, attribute := range node.Attr {
		if attribute.Key == name {
			return attribute.Val
		}
	}
	return ""
}
