package scalehistory

import (
	"cmp"
	"slices"
)

// One scale is reported several times: by its autoscaler, by each replica's watch
// on the target, and again after a write whose reply was lost. Reports come in any order.

const (
	// pairingSeconds allows for the clocks and delays between a decision and the watch event that shows it.
	pairingSeconds = 60
	// resumingSeconds is how late a watch that was cut off may replay its events.
	resumingSeconds = 3600
)

// add returns records, newest first, with one more report merged in. It may change them in place.
func add(records []record, report record) []record {
	if report.Late {
		report.From = report.To // so that it matches no scale by its counts
	}
	switch same := sameScale(records, report); {
	case same >= 0:
		records[same] = combine(records[same], report)
	case report.Late:
		// Without the same target at an earlier generation, a different count proves no scale.
		last := slices.IndexFunc(records, func(r record) bool {
			follows := r.Time == report.Time && r.From == report.To // a new leader may scale at once
			return !r.DryRun && r.Time <= report.Time && !follows
		})
		if last < 0 || records[last].Target != report.Target || records[last].Generation >= report.Generation || records[last].To == report.To {
			return records
		}
		report.From = records[last].To
		records = slices.Insert(records, last, report)
	default:
		// A poll can miss the count between the autoscaler's scale and the next.
		if last := lastReal(records, report.Time); last >= 0 && !report.Decided && report.Target == 0 &&
			records[last].Decided && records[last].From == report.From && report.Time-records[last].Time <= pairingSeconds {
			report.From = records[last].To
		}
		records = slices.Insert(records, 0, report)
	}
	slices.SortStableFunc(records, func(a, b record) int {
		if a.Time == b.Time && a.Target == b.Target {
			return cmp.Compare(b.Generation, a.Generation)
		}
		return cmp.Compare(b.Time, a.Time)
	})
	return records
}

// sameScale returns the index of the record that a report is about, or -1.
func sameScale(records []record, report record) int {
	if repeated := slices.IndexFunc(records, report.repeats); repeated >= 0 {
		return repeated
	}
	nearest := -1
	distance := func(i int) int64 { return max(records[i].Time-report.Time, report.Time-records[i].Time) }
	for i, r := range records {
		if r.From == report.From && r.complements(report) && (distance(i) <= pairingSeconds || r.replays(report) || report.replays(r)) &&
			(nearest < 0 || distance(i) < distance(nearest)) {
			nearest = i
		}
	}
	if nearest >= 0 || report.Decided {
		return nearest
	}
	// A watch that was cut off shows several scales as one, and late. A poll has no generation to go by.
	if last := lastReal(records, report.Time); last >= 0 && (records[last].complements(report) || report.Target == 0 && records[last].To == report.To) {
		return last
	}
	return -1
}

// repeats reports whether two records have the same decision, or the same change of the target.
func (r record) repeats(other record) bool {
	if r.Decided {
		return other.Decided && r.Time == other.Time && r.From == other.From && r.To == other.To && r.DryRun == other.DryRun
	}
	if r.Target == 0 {
		return !other.Decided && other.Target == 0 && r.Time == other.Time && r.To == other.To
	}
	return r.Target == other.Target && r.To == other.To && r.generationBefore < other.Generation && other.Generation <= r.Generation
}

// replays reports whether a record may be a late watch event for an earlier decision of the same writer.
func (r record) replays(decision record) bool {
	return r.Target != 0 && r.Manager == decision.Manager && r.Time > decision.Time && r.Time-decision.Time <= resumingSeconds
}

// complements reports whether one record may be a decision, and the other its effect on the target.
func (r record) complements(other record) bool {
	return r.Decided != other.Decided && (r.Target == 0 || other.Target == 0) && r.To == other.To && !r.DryRun && !other.DryRun &&
		(r.Manager == other.Manager || r.Manager == "" || other.Manager == "")
}

func combine(known, report record) record {
	decided, seen := known, report
	switch {
	case known.Late && !report.Late && !report.Decided:
		return report
	case known.Decided == report.Decided || known.Decided && known.Target != 0:
		return known
	case report.Decided:
		decided, seen = report, known
	}
	decided.Target, decided.Generation = seen.Target, seen.Generation
	if decided.Ready == 0 && decided.From == seen.From { // an HPA's status does not count them
		decided.Ready = seen.Ready
	}
	return decided
}

// lastReal returns the index of the newest scale up to a moment that was no dry run, or -1.
func lastReal(records []record, moment int64) int {
	return slices.IndexFunc(records, func(r record) bool { return !r.DryRun && r.Time <= moment })
}
