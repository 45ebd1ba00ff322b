#include "site/certificates.h"

#include <fmt/core.h>
#include <netinet/in.h>

#include <filesystem>
#include <random>

#include "support/process.h"
#include "trailkeep/base/descriptor.h"

namespace trailkeep::test {

std::string tls_for(const Scratch& folder, const std::string& name, const std::string& authority) {
  const auto make = [&](const std::string& subject, const std::string& options) {
    if (std::filesystem::exists(folder / (subject + ".crt"))) return;
    const std::string command =
        fmt::format("openssl req -x509 -newkey ed25519 -nodes -subj /CN={0} -keyout {0}.key -out {0}.crt {1}",
                    subject, options);
    const Outcome made = run({"sh", "-c", command}, {.folder = folder.path()});
    if (made.exit_code != 0) throw std::runtime_error(made.err);
  };
  make(authority, "");
  make(name,
       fmt::format(
           "-CA {0}.crt -CAkey {0}.key -addext basicConstraints=CA:FALSE -addext subjectAltName={1}:{2}",
           authority, name.starts_with("127.") ? "IP" : "DNS", name));
  return fmt::format("tls: {{certificate: {0}.crt, key: {0}.key, ca: ca.crt}}\n", name);
}

// Below the ports that the kernel hands to clients, so that it stays free while its server is down.
int unused_port() {
  for (std::random_device random;;) {
    const auto port = static_cast<uint16_t>(10'000 + random() % 9'000);
    const Descriptor probe(socket(AF_INET, SOCK_STREAM, 0));
    const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    if (bind(probe.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0) return port;
  }
}

}  // namespace trailkeep::test
