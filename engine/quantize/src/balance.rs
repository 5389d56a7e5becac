//! Equalising the channels between two layers, after Nagel and others, 2019.

/// A channel that is smaller than this share of the largest is taken to be that large.
const FAINTEST: f32 = 1.0 / 256.0;

/// The factor for each channel, which the first layer multiplies by and the second divides by, that evens out
/// the greatest magnitudes in the weights that `make` it, in its `values`, and in the weights that `take` it.
pub fn balancing_factors(make: &[f32], values: &[f32], take: &[f32]) -> Vec<f32> {
    let [make, values, take] = [make, values, take].map(|peaks| {
        let greatest = peaks.iter().fold(f32::MIN_POSITIVE, |most, peak| peak.max(most));
        peaks.iter().map(move |peak| (peak / greatest).max(FAINTEST))
    });
    make.zip(values)
        .zip(take)
        .map(|((make, value), take)| (take / make.max(value)).sqrt())
        .collect()
}
