package console

import (
	"context"

	"dowse/recall"
)

type recallReply struct {
	Curve   []recall.Point `json:"curve"`
	Default recall.Point   `json:"default"`
	Advice  recall.Advice  `json:"advice"`
	SVG     string         `json:"svg"`
}

func measureRecall(ctx context.Context, tx *transaction, options recall.Options) (*recallReply, error) {
	report, err := recall.Measure(ctx, tx, options)
	if err != nil {
		return nil, err
	}
	return &recallReply{report.Curve, report.Default, report.Advise(), report.Chart().SVG()}, nil
}
