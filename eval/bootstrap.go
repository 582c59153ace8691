package eval

import (
	"math/rand/v2"
	"slices"
)

const (
	resamples = 10_000
	// tail is how many resamples lie beyond each end of a 95% interval.
	tail = resamples / 40
)

// Estimate is a mean over queries, with its 95% confidence interval.
type Estimate struct {
	Mean float64 `json:"mean"`
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// Difference is one search's scores less another's, query by query.
type Difference struct {
	Estimate
	Better int `json:"better"`
	Worse  int `json:"worse"`
}

// Clear reports whether the interval leaves out 0.
func (d Difference) Clear() bool { return d.Low > 0 || d.High < 0 }

func mean(scores []float64) float64 {
	var sum float64
	for _, score := range scores {
		sum += score
	}
	return sum / float64(len(scores))
}

// estimate is the percentile bootstrap (Efron, 1979).
func estimate(scores []float64, seed uint64) Estimate {
	random := rand.NewPCG(seed, uint64(len(scores)))
	means := make([]float64, resamples)
	for i := range means {
		var sum float64
		for range scores {
			sum += scores[random.Uint64()>>32*uint64(len(scores))>>32]
		}
		means[i] = sum / float64(len(scores))
	}
	slices.Sort(means)
	return Estimate{mean(scores), means[tail], means[resamples-1-tail]}
}

// compare resamples the queries' own differences, so that what makes a query
// hard for both searches does not widen the interval.
func compare(scores, baseline []float64, seed uint64) (d Difference) {
	gains := make([]float64, len(scores))
	for i := range gains {
		if gains[i] = scores[i] - baseline[i]; gains[i] > 0 {
			d.Better++
		} else if gains[i] < 0 {
			d.Worse++
		}
	}
	d.Estimate = estimate(gains, seed)
	return d
}
