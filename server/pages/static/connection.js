// Retries a request with exponential backoff until the server responds. The endpoints are idempotent.

const REQUEST_TIMEOUT_MS = 15000;
const RETRYABLE_STATUSES = [408, 429];
const MAX_BACKOFF_MS = 8000;

export async function postJson(url, body, onRetry) {
  for (let backoffMs = 500; ; backoffMs = Math.min(2 * backoffMs, MAX_BACKOFF_MS)) {
    const controller = new AbortController();
    const timer = setTimeout(() => controller.abort(), REQUEST_TIMEOUT_MS);
    try {
      const response = await fetch(url, {
        method: "POST",
        headers: { "Content-Type": "application/json" },
        body: JSON.stringify(body),
        signal: controller.signal,
      });
      // A proxy's error page or a captive portal is not JSON, so parsing throws and the request is retried.
      if (response.status < 500 && !RETRYABLE_STATUSES.includes(response.status)) {
        return { status: response.status, ...(await response.json()) };
      }
    } catch {
      // Retried below.
    } finally {
      clearTimeout(timer);
    }
    onRetry();
    await new Promise((resolve) => {
      setTimeout(resolve, backoffMs * (0.5 + Math.random() / 2));
      addEventListener("online", resolve, { once: true });
    });
  }
}
