#pragma once

#include "trailkeep/params/pump_spec.h"
#include "trailkeep/trail/worker_control.h"

// Carrying a trail to another host, byte for byte (docs/pump.md).
namespace trailkeep::pump {

// Each ends only by an Error or by WorkerControl::Stopped, and can then be called again.
void send_trail(const params::PumpSpec& group, trail::WorkerControl& worker);
void collect_trails(const params::CollectorSpec& group, trail::WorkerControl& worker);

// Throws Error(Config) if the certificate, key or CA cannot be used.
void check_certificates(const params::TlsSpec& tls);

}  // namespace trailkeep::pump
