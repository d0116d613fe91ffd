// Abramowitz and Stegun's approximation 26.2.17 of the normal distribution.
float normal(float d) {
  float k = 1.0f / (1.0f + 0.2316419f * fabs(d));
  float series = k * (0.31938153f + k * (-0.356563782f + k * (1.781477937f +
                 k * (-1.821255978f + k * 1.330274429f))));
  float tail = 0.39894228f * exp(-0.5f * d * d) * series;
  return d > 0.0f ? 1.0f - tail : tail;
}

kernel void black_scholes(global float* calls, global const float* prices,
                          global const float* strikes, global const float* years, float rate,
                          float volatility, int n) {
  int i = get_global_id(0);
  if (i >= n) return;
  float price = prices[i], strike = strikes[i], time = years[i];
  float spread = volatility * sqrt(time);
  float d = (log(price / strike) + (rate + 0.5f * volatility * volatility) * time) / spread;
  calls[i] = price * normal(d) - strike * exp(-rate * time) * normal(d - spread);
}
