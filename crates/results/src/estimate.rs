//! Tells a difference between solvers from chance.

use statrs::distribution::{Binomial, ContinuousCDF, DiscreteCDF, StudentsT};

/// The chance that one comparison of equal solvers shows any difference.
pub const RISK: f64 = 0.05;

/// The mean of some independent values.
///
/// ```
/// use smtquery_results::Mean;
///
/// let [low, high] = Mean::of(&[1.0, 2.0, 3.0]).unwrap().interval(0.05).unwrap();
/// assert_eq!(format!("{low:.3} {high:.3}"), "-0.484 4.484");
/// ```
#[derive(Debug, Clone, Copy)]
pub struct Mean {
    pub value: f64,
    /// That of the mean, not of one value. One value has none.
    pub variance: Option<f64>,
    pub count: usize,
    /// How many of the values are not zero.
    differing: usize,
}

impl Mean {
    pub fn of(values: &[f64]) -> Option<Mean> {
        let count = values.len();
        let value = values.iter().sum::<f64>() / count as f64;
        let squares: f64 = values.iter().map(|one| (one - value).powi(2)).sum();
        let variance = (count > 1).then(|| squares / (count as f64 * (count - 1) as f64));
        let differing = values.iter().filter(|&&one| one != 0.0).count();
        (count > 0).then_some(Mean { value, variance, count, differing })
    }

    fn distribution(self) -> Option<StudentsT> {
        StudentsT::new(0.0, 1.0, (self.count - 1) as f64).ok()
    }

    /// Student's interval, which misses the true mean with the chance `risk`.
    pub fn interval(self, risk: f64) -> Option<[f64; 2]> {
        let half = self.distribution()?.inverse_cdf(1.0 - risk / 2.0) * self.variance?.sqrt();
        Some([self.value - half, self.value + half])
    }

    /// The chance of a mean so far from zero, if each value could as well have had the other sign. A few values show
    /// little, however alike they are.
    pub fn chance(self) -> f64 {
        let all_with_one_sign = sign_test(self.differing, 0);
        match self.distribution().zip(self.variance) {
            Some((distribution, variance)) if variance > 0.0 => {
                all_with_one_sign.max(2.0 * distribution.sf(self.value.abs() / variance.sqrt()))
            }
            _ => all_with_one_sign,
        }
    }
}

/// The chance that a fair coin gives counts so far apart.
pub fn sign_test(heads: usize, tails: usize) -> f64 {
    let tosses = Binomial::new(0.5, (heads + tails) as u64).expect("a half is a probability");
    (2.0 * tosses.cdf(heads.min(tails) as u64)).min(1.0)
}

/// Which of some tests with these `chances` hold, so that any false one has at most the chance [`RISK`]. This is
/// Holm's method.
pub fn holding(chances: &[f64]) -> Vec<bool> {
    let mut order = Vec::from_iter(0..chances.len());
    order.sort_by(|&a, &b| chances[a].total_cmp(&chances[b]));
    let mut holds = vec![false; chances.len()];
    for (done, &test) in order.iter().enumerate() {
        if chances[test] * (chances.len() - done) as f64 > RISK {
            break;
        }
        holds[test] = true;
    }
    holds
}

/// `values` must not be empty.
pub fn median(values: &[f64]) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[(sorted.len() - 1) / 2].midpoint(sorted[sorted.len() / 2])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_chance_of_a_mean_is_that_of_students_sleep_data() {
        let gains = [1.2, 2.4, 1.3, 1.3, 0.0, 1.0, 1.8, 0.8, 4.6, 1.4];
        let mean = Mean::of(&gains).unwrap();
        let [low, high] = mean.interval(0.05).unwrap();
        assert_eq!(format!("{low:.4} {high:.4}"), "0.7001 2.4599");
        // His test gives 0.0028, and nine equal signs have the chance 1/256.
        assert!((mean.chance() - 1.0 / 256.0).abs() < 1e-12);
    }

    #[test]
    fn a_few_equal_values_show_nothing() {
        assert!((Mean::of(&[20.0; 3]).unwrap().chance() - 0.25).abs() < 1e-12);
        assert_eq!(Mean::of(&[0.0; 30]).unwrap().chance(), 1.0);
        assert!((sign_test(1, 9) - 22.0 / 1024.0).abs() < 1e-12);
    }

    #[test]
    fn holm_stops_at_the_first_test_that_fails() {
        assert_eq!(holding(&[0.04, 0.01, 0.03, 0.005]), [false, true, false, true]);
    }
}
