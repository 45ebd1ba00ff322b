#include "trailkeep/operations/control.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <random>
#include <thread>

#include "trailkeep/base/error.h"

namespace trailkeep::operations {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kSocketSuffix = ".sock";
constexpr timeval kAnswerLimit{.tv_sec = 5};
constexpr auto kStopLimit = 90s;

std::vector<std::string> sockets_of(const params::GroupSpec& group) {
  std::vector<std::string> paths;
  for (const std::string& name : real_files().list(group.state_dir).value_or(std::vector<std::string>())) {
    if (name.starts_with(group.name + ".") && name.ends_with(kSocketSuffix))
      paths.push_back(join_path(group.state_dir, name));
  }
  return paths;
}

// Nothing if no process listens there. One that is too slow to accept gives a socket that is not connected.
std::optional<Descriptor> connect_to(const std::string& path) {
  Descriptor connection(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO})
    setsockopt(connection.get(), SOL_SOCKET, option, &kAnswerLimit, sizeof kAnswerLimit);
  const SocketName name(path);
  sockaddr_un address{.sun_family = AF_UNIX};
  name.text().copy(address.sun_path, sizeof address.sun_path - 1);
  if (connect(connection.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 ||
      errno == EAGAIN)
    return connection;
  if (errno != ECONNREFUSED && errno != ENOENT) fail_on_file("connect to", path);
  return std::nullopt;
}

// The answer's body. It is empty if the process is silent, and there is none if the process has ended.
std::optional<std::string> ask(const std::string& path, std::string_view request) {
  const std::optional<Descriptor> connection = connect_to(path);
  if (!connection) return std::nullopt;
  const std::string text = fmt::format("{} HTTP/1.0\r\n\r\n", request);
  ssize_t count = send(connection->get(), text.data(), text.size(), MSG_NOSIGNAL);
  std::string answer;
  for (std::array<char, 16384> block{}; count > 0; answer.append(block.data(), std::max<ssize_t>(count, 0)))
    count = recv(connection->get(), block.data(), block.size(), 0);
  if (count < 0 && (errno == EAGAIN || errno == ENOTCONN)) return "";

  // Each answer ends its one line, so one that was cut short shows.
  constexpr std::string_view kEndOfHead = "\r\n\r\n";
  const size_t head = answer.find(kEndOfHead);
  if (head == std::string::npos || answer.ends_with(kEndOfHead) || !answer.ends_with('\n'))
    return std::nullopt;
  return answer.substr(head + kEndOfHead.size());
}

}  // namespace

SocketName::SocketName(const std::string& path) : text_(path) {
  if (path.size() < sizeof(sockaddr_un::sun_path)) return;
  folder_ = Descriptor(open(folder_of(path).c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (!folder_) fail_on_file("open", folder_of(path));
  text_ = fmt::format("/proc/self/fd/{}{}", folder_.get(), path.substr(path.rfind('/')));
}

std::string claim_socket_path(const params::GroupSpec& group) {
  real_files().make_folders(group.state_dir);
  for (const std::string& path : sockets_of(group)) {
    if (!connect_to(path)) unlink(path.c_str());
  }
  return join_path(group.state_dir,
                   fmt::format("{}.{:08x}{}", group.name, std::random_device()(), kSocketSuffix));
}

bool has_process(const params::GroupSpec& group) {
  return std::ranges::any_of(sockets_of(group),
                             [](const std::string& path) { return connect_to(path).has_value(); });
}

std::vector<Process> processes_of(const params::GroupSpec& group) {
  std::vector<Process> processes;
  for (const std::string& path : sockets_of(group)) {
    if (const auto answer = ask(path, kStatusRequest))
      processes.push_back(
          {path, answer->empty() ? std::nullopt : std::optional(parse_status(*answer, path))});
  }
  std::ranges::sort(processes, {}, [](const Process& process) {
    const State state = process.status ? process.status->state : State::Stopped;
    return std::tuple(state != State::Running, !process.status, state == State::Standby);
  });
  return processes;
}

size_t stop_group(const params::GroupSpec& group) {
  std::vector<Process> processes = processes_of(group);
  std::ranges::reverse(processes);
  const auto deadline = std::chrono::steady_clock::now() + kStopLimit;
  for (const Process& process : processes) {
    while (ask(process.socket, kStopRequest)) {
      if (std::chrono::steady_clock::now() > deadline) {
        fail(errors::kGroupRunning,
             "group {} has not stopped within {} seconds; killing its process loses nothing", group.name,
             kStopLimit.count());
      }
      std::this_thread::sleep_for(20ms);
    }
  }
  return processes.size();
}

void reset_counts(const params::GroupSpec& group) {
  for (const std::string& path : sockets_of(group)) ask(path, kResetRequest);
}

}  // namespace trailkeep::operations
