// Package browser drives a headless Chromium for tests.
package browser

import (
	"context"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"testing"
	"time"

	protocol "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"
)

// A Tab is a page in a browser of its own.
type Tab struct {
	t   *testing.T
	ctx context.Context
}

// Open starts a browser. Without one the test is skipped, or fails under CI.
func Open(t *testing.T, flags ...chromedp.ExecAllocatorOption) *Tab {
	path, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("CI") != "true" {
		t.Skip("chromium is not installed")
	}
	require.NoError(t, err)
	flags = append(flags, chromedp.ExecPath(path), chromedp.NoSandbox, chromedp.DisableGPU, chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.StartTimeout(time.Minute))
	ctx, stop := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:], flags...)...)
	t.Cleanup(stop)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	tab := &Tab{t, ctx}
	require.NoError(t, chromedp.Do(ctx, chromedp.EmulateViewport(1360, 820))) // the browser lives as long as its first context
	return tab
}

// Do runs actions.
func (tab *Tab) Do(actions ...chromedp.Action[chromedp.Void]) {
	tab.t.Helper()
	ctx, cancel := context.WithTimeout(tab.ctx, time.Minute)
	defer cancel()
	require.NoError(tab.t, chromedp.Do(ctx, actions...))
}

// Press types keys into whatever has the focus.
func (tab *Tab) Press(keys string) {
	tab.t.Helper()
	tab.Do(chromedp.KeyEvent(keys))
}

// Eval returns the value of a JavaScript expression, as a string.
func (tab *Tab) Eval(expression string) string {
	tab.t.Helper()
	value, err := tab.try(expression)
	require.NoError(tab.t, err)
	return value
}

func (tab *Tab) try(expression string) (string, error) {
	return chromedp.Run(tab.ctx, chromedp.Evaluate[string]("(async () => String(await ("+expression+")))()", chromedp.EvalAwaitPromise))
}

// Await waits until an expression's value matches a regular expression.
func (tab *Tab) Await(expression, pattern string) {
	tab.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(25 * time.Millisecond) {
		if value, err := tab.try(expression); err == nil && regexp.MustCompile(pattern).MatchString(value) {
			return
		}
	}
	require.Regexp(tab.t, pattern, tab.Eval(expression), expression)
}

// AwaitText waits until the text of an element matches a regular expression.
func (tab *Tab) AwaitText(selector, pattern string) {
	tab.t.Helper()
	tab.Await("document.querySelector("+strconv.Quote(selector)+")?.textContent", pattern)
}

// Save writes a screenshot.
func (tab *Tab) Save(path string) {
	image, err := chromedp.Run(tab.ctx, chromedp.CaptureScreenshot())
	require.NoError(tab.t, err)
	require.NoError(tab.t, os.WriteFile(path, image, 0o644))
}

// Download clicks a link, and has the browser save its file in a folder.
func (tab *Tab) Download(folder, selector string) {
	tab.Do(chromedp.Func(func(ctx context.Context, t *chromedp.Target) error {
		_, err := cdp.Call(ctx, t, protocol.SetDownloadBehavior, protocol.SetDownloadBehaviorParams{Behavior: protocol.SetDownloadBehaviorBehaviorAllow, DownloadPath: folder})
		return err
	}), chromedp.Click(selector))
}
