package annotator

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"acsd/internal/source"
	"acsd/internal/value"
)

const defaultThreshold = 0.5

// thresholds are the scores at which a classifier's finding is flagged.
type thresholds struct {
	overall    float64
	byCategory map[string]float64 // if there are any, no other category counts
}

func (c config) thresholds() thresholds {
	fraction := func(node source.Node) float64 {
		if !isScore(node.Value) {
			c.Problems.Add(node.Errorf("must be a number from 0 to 1"))
		}
		return node.Float64()
	}
	t := thresholds{overall: defaultThreshold, byCategory: map[string]float64{}}
	if node := c.Node("threshold"); node.Present() {
		t.overall = fraction(node)
	}
	for category, node := range c.Object("category_thresholds").Entries() {
		t.byCategory[category] = fraction(node)
	}
	return t
}

// finding is what every classifier provider annotates with.
type finding struct {
	flagged          bool
	score, threshold float64
	label, reason    string
	scores           map[string]float64
}

// weigh holds scores against the thresholds. Without any by category, the provider's own flag counts too.
func (t thresholds) weigh(scores map[string]float64, providerFlagged bool) (finding, error) {
	f, counted := finding{threshold: t.overall, scores: scores}, t.byCategory
	if len(counted) == 0 {
		counted = scores
	}
	var reasons []string
	for _, category := range slices.Sorted(maps.Keys(counted)) {
		score, scored := scores[category]
		threshold, own := t.byCategory[category]
		if !scored {
			return finding{}, lacks("score for " + category) // or a misspelled category would never flag
		}
		if own && score >= threshold {
			reasons = append(reasons, fmt.Sprintf("%s %.3f >= %.3f", category, score, threshold))
		}
		if score > f.score {
			if f.score, f.label = score, category; own {
				f.threshold = threshold
			}
		}
	}
	f.reason = strings.Join(reasons, "; ")
	f.flagged = len(reasons) > 0 || len(t.byCategory) == 0 && (providerFlagged || f.score >= t.overall)
	return f, nil
}

// detected is the finding of a provider that says yes or no, and gives no scores to weigh.
func (t thresholds) detected(flagged bool, categories map[string]bool, separator string) finding {
	score := map[bool]float64{true: 1}
	f := finding{flagged: flagged, score: score[flagged], threshold: t.overall, scores: map[string]float64{}}
	var found []string
	for _, category := range slices.Sorted(maps.Keys(categories)) {
		if f.scores[category] = score[categories[category]]; categories[category] {
			found = append(found, category)
		}
	}
	if len(found) > 0 {
		f.label, f.reason = found[0], strings.Join(found, separator)
	}
	return f
}

func (f finding) annotation() value.Value {
	orNull := func(s string) value.Value {
		if s == "" {
			return value.Null()
		}
		return value.String(s)
	}
	scores, outcome := make([]value.Member, 0, len(f.scores)), "allow"
	for category, score := range f.scores {
		scores = append(scores, value.Field(category, value.Float(score)))
	}
	if f.flagged {
		outcome = "block"
	}
	return value.Object(
		value.Field("verdict", value.String(outcome)), value.Field("flagged", value.Bool(f.flagged)),
		value.Field("score", value.Float(f.score)), value.Field("threshold", value.Float(f.threshold)),
		value.Field("label", orNull(f.label)), value.Field("reason", orNull(f.reason)),
		value.Field("category_scores", value.Object(scores...)),
	)
}

// isScore reports whether v is a number from 0 to 1.
func isScore(v value.Value) bool {
	return v.Kind() == value.NumberKind && 0 <= v.Float64() && v.Float64() <= 1
}
