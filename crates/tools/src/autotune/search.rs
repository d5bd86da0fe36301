//! Chooses thresholds, given a way to time the datasets.
//!
//! A version of a nest is taken where its threshold is at most the nest's size. So the only values
//! worth trying are the sizes that the datasets reach, and one that is never reached.

use std::collections::{BTreeMap, BTreeSet};

pub(super) const NEVER: i64 = i64::MAX;
/// A loop can compare one threshold with many sizes.
const MOST_SIZES: usize = 6;
/// A smaller gain, as a share of the time, is taken for noise.
const LEAST_GAIN: f64 = 0.02;

pub(super) type Settings = BTreeMap<String, i64>;

/// The sizes that a dataset compares with each threshold.
pub(super) type Sizes = BTreeMap<String, BTreeSet<i64>>;

/// The thresholds come innermost first, so each is chosen while those around it still lead to it.
///
/// `time` runs the dataset of that number.
pub(super) fn choose(
    thresholds: &[String],
    sizes: &[Sizes],
    time: &mut impl FnMut(usize, &Settings) -> f64,
) -> Settings {
    let mut settings: Settings = thresholds.iter().map(|name| (name.clone(), NEVER)).collect();
    for name in thresholds {
        let mut curves = Vec::new();
        for (dataset, sizes) in sizes.iter().enumerate() {
            let Some(sizes) = sizes.get(name) else { continue };
            let point = |&value| {
                settings.insert(name.clone(), value);
                (value, time(dataset, &settings))
            };
            curves.push(values_to_try(sizes).map(point).collect());
        }
        match best(&curves) {
            Some(value) => settings.insert(name.clone(), value),
            None => settings.remove(name),
        };
    }
    settings
}

fn values_to_try(sizes: &BTreeSet<i64>) -> impl Iterator<Item = &i64> {
    sizes.iter().step_by(sizes.len().div_ceil(MOST_SIZES)).chain([&NEVER])
}

pub(super) fn count_timings(sizes: &[Sizes]) -> usize {
    sizes.iter().flat_map(Sizes::values).flat_map(values_to_try).count()
}

/// Each curve has the times of one dataset, by threshold.
fn best(curves: &[BTreeMap<i64, f64>]) -> Option<i64> {
    let times = |value| -> Vec<f64> {
        curves.iter().filter_map(|curve| curve.range(value..).next()).map(|it| *it.1).collect()
    };
    let values: BTreeSet<i64> = curves.iter().flat_map(BTreeMap::keys).copied().collect();
    let better = |best, value| if is_gain(&times(best), &times(value)) { value } else { best };
    values.into_iter().rev().reduce(better)
}

/// Each dataset weighs the same, however long it runs.
pub(super) fn is_gain(before: &[f64], after: &[f64]) -> bool {
    before.iter().zip(after).map(|(before, after)| (before / after).ln()).sum::<f64>() > LEAST_GAIN
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_dataset_gets_its_fastest_version() {
        // The size, and the times of the outer, inner and flat versions.
        let datasets =
            [(10, [90.0, 50.0, 10.0]), (500, [40.0, 20.0, 30.0]), (9000, [5.0, 8.0, 9.0])];
        let names = ["inner", "unreached", "outer"].map(String::from);
        let sizes = datasets
            .map(|(size, _)| ["inner", "outer"].map(|it| (it.into(), [size].into())).into());
        let settings = choose(&names, &sizes, &mut |dataset, settings| {
            let (size, times) = datasets[dataset];
            times[["outer", "inner"].iter().take_while(|&&name| settings[name] > size).count()]
        });
        assert_eq!(settings, [("inner".into(), 500), ("outer".into(), 9000)].into());
    }
}
