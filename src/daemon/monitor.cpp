#include "monitor.h"

#include "metrics.h"

namespace trailkeep::daemon {
namespace {

constexpr uint64_t kTicksPerSample = 5;
constexpr size_t kSamplesInAnHour = 3600 / kTicksPerSample;
constexpr int kTicksUntilUnhealthy = 60;

}  // namespace

Monitor::Monitor(EventLoop& loop, params::Address address, const Observer& observer)
    : loop_(loop), address_(std::move(address)), observer_(observer) {
  listen();
  take_sample();
}

void Monitor::tick() {
  if (!server_) listen();
  if (ticks_++ % kTicksPerSample == 0) take_sample();
}

void Monitor::listen() {
  best_effort_.attempt([this] {
    server_.emplace(loop_, address_, [this](const HttpServer::Request& request) { return answer(request); });
    log::info("the status page is at http://{}/", address_.text());
  });
}

void Monitor::take_sample() {
  using Seconds = std::chrono::duration<double>;
  const operations::Status status = observer_.glance();
  const uint64_t changes = status.counts[mapping::Count::Changes];
  const auto added = static_cast<double>(changes - std::exchange(sampled_changes_, changes));
  const double seconds = samples_.empty() ? 0 : Seconds(status.taken_at - samples_.back().time).count();
  if (samples_.size() == kSamplesInAnHour) samples_.pop_front();
  samples_.push_back({status.taken_at, Seconds(status.lag.value_or(std::chrono::milliseconds(0))).count(),
                      seconds > 0 ? added / seconds : 0});
}

HttpServer::Response Monitor::answer(const HttpServer::Request& request) const {
  if (request.method != "GET") return {405, "this server is read-only\n"};
  if (request.path == "/")
    return {200, status_page(observer_.status(), samples_), "text/html; charset=utf-8"};
  if (request.path == "/metrics")
    return {200, to_metrics(observer_.status()), "text/plain; version=0.0.4; charset=utf-8"};
  if (request.path == "/status.json") return {200, to_json(observer_.status()) + "\n", "application/json"};
  if ((request.path == "/healthz" || request.path == "/readyz") &&
      observer_.ticks_stalled() >= kTicksUntilUnhealthy)
    return {503, fmt::format("no progress for {} seconds\n", observer_.ticks_stalled())};
  if (request.path == "/healthz") return {200, "ok\n"};
  if (request.path == "/readyz") {
    const operations::State state = observer_.glance().state;
    return {state == operations::State::Running ? 200U : 503U, fmt::format("{}\n", name_of(state))};
  }
  return {404, "there are /, /metrics, /status.json, /healthz and /readyz\n"};
}

}  // namespace trailkeep::daemon
