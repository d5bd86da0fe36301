//! How well a series of run times pins down their mean.

/// The standard error that is good enough, as a share of the mean.
const RELATIVE_ERROR: f64 = 0.01;
/// Times come in whole microseconds.
const ROUNDING_ERROR: f64 = 0.5;

pub(crate) struct Statistics {
    pub mean: f64,
    pub deviation: f64,
    /// Of the mean. Runs that resemble their neighbours count for less than independent ones.
    error: f64,
}

impl Statistics {
    pub fn of(times: &[u64]) -> Statistics {
        let count = times.len() as f64;
        let mean = times.iter().map(|&time| time as f64).sum::<f64>() / count;
        let offsets = || times.iter().map(|&time| time as f64 - mean);
        let squares: f64 = offsets().map(|offset| offset * offset).sum();
        let products: f64 = offsets().zip(offsets().skip(1)).map(|(a, b)| a * b).sum();
        let correlation = if squares > 0.0 { (products / squares).max(0.0) } else { 0.0 };
        let independent_runs = (count * (1.0 - correlation) / (1.0 + correlation)).max(1.0);
        let deviation = (squares / (count - 1.0).max(1.0)).sqrt();
        Statistics { mean, deviation, error: deviation / independent_runs.sqrt() }
    }

    pub fn is_settled(&self) -> bool {
        self.error <= (RELATIVE_ERROR * self.mean).max(ROUNDING_ERROR)
    }

    /// Holds the true mean with 95% confidence, if the mean is normally distributed.
    pub fn interval(&self) -> (f64, f64) {
        ((self.mean - 1.96 * self.error).max(0.0), self.mean + 1.96 * self.error)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_drift_is_less_settled_than_noise_of_the_same_size() {
        let noise = Statistics::of(&[900, 1100].repeat(100));
        let drift = Statistics::of(&[[900; 100], [1100; 100]].concat());
        assert_eq!((noise.mean, noise.deviation), (1000.0, drift.deviation));
        assert!(noise.is_settled() && !drift.is_settled());
        assert_eq!(noise.interval().1.round(), 1014.0);
    }
}
