package cli

import (
	"cmp"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// unknownTotal makes a progress bar a spinner with a count.
const unknownTotal = -1

// newProgressBar returns a bar that is displayed only on a terminal, and is erased when it finishes.
func newProgressBar(env Env, description string, total int) *progressbar.ProgressBar {
	file, ok := env.Stderr.(*os.File)
	return progressbar.NewOptions(cmp.Or(total, 1),
		progressbar.OptionSetSpinnerChangeInterval(0), // Otherwise a goroutine redraws the bar.
		progressbar.OptionSetVisibility(ok && term.IsTerminal(int(file.Fd()))),
		progressbar.OptionSetWriter(env.Stderr),
		progressbar.OptionSetDescription(description),
		progressbar.OptionShowCount(),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionClearOnFinish(),
	)
}
