package vector

// pace ends a new node's walk once its nearest neighbours have stopped changing.
// How long that takes to be sure of depends on the data, so some walks are audits:
// they go the whole way of EfConstruction, and show what stopping would have lost.
// On hard data the patience grows until no walk is cut short.
type pace struct {
	walks    int
	patience float64
	// doubts counts the shortened walks that seemed lost, and futile the repeats of
	// them in a row that came no nearer.
	doubts, futile int
}

const (
	auditEvery = 16
	// lossShare is the share of the walks that may lose one of their m nearest.
	lossShare = 0.2
	// patienceStep is about the share by which an audit can change the patience.
	patienceStep                 = 0.25
	leastPatience, firstPatience = 2 * lookAhead, 12
	// A walk that needs more patience than this part of its width would save little.
	widthPerPatience = 5
)

// shorten limits a rule of full width, unless its walk is to be an audit.
func (p *pace) shorten(rule *walkRule, m int) {
	if rule.guarded = m; p.walks == 0 {
		p.patience = firstPatience
	}
	p.walks++
	// The patience measured is the least, for a greater EfConstruction asks for more care.
	patience := int(p.patience * max(1, float64(rule.width)/DefaultEfConstruction))
	if p.walks%auditEvery != 0 && widthPerPatience*patience < rule.width {
		rule.patience, rule.width = patience, min(rule.width, max(3*m, (widthPerPatience-1)*patience))
	}
}

// learn takes the longest wait for a nearer node that an audit saw.
func (p *pace) learn(wait int) {
	if wait > int(p.patience) {
		p.patience *= 1 + patienceStep*(1-lossShare)
	} else {
		p.patience = max(p.patience*(1-patienceStep*lossShare), leastPatience)
	}
}

// repeats reports whether a walk that seems lost is worth repeating. In most data
// its node is merely an outlier, and then only audits repeat.
func (p *pace) repeats() bool {
	p.doubts++
	return p.futile < auditEvery || p.doubts%auditEvery == 0
}

func (p *pace) learnFromRepeat(cameNearer bool) {
	if p.futile++; cameNearer {
		p.futile = 0
	}
}
