package main

import (
	"io"
	"time"

	"github.com/schollz/progressbar/v3"
)

// progress draws a bar for each stage of an import. A failure to draw is no reason to stop.
type progress struct {
	to    io.Writer
	stage string
	done  int64
	bar   *progressbar.ProgressBar
}

func (p *progress) show(stage string, done, total int64) {
	if stage != p.stage || done < p.done {
		p.clear()
		p.stage, p.bar = stage, progressbar.NewOptions64(total,
			progressbar.OptionSetWriter(p.to), progressbar.OptionSetDescription(stage), progressbar.OptionShowBytes(done > 0),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionSetPredictTime(true), progressbar.OptionSetWidth(30),
			progressbar.OptionSetRenderBlankState(true), progressbar.OptionClearOnFinish())
	} else if done == p.done {
		return
	}
	p.done = done
	_ = p.bar.Set64(done)
}

func (p *progress) clear() {
	if p.bar != nil {
		_ = p.bar.Finish()
		_ = p.bar.Clear()
	}
}
